import json
import re
import shutil
import subprocess
from pathlib import Path

from tests.deploy.chart import CHART, render
from tests.farm import needs

RULE_TESTS = Path(__file__).with_name("alerts.yaml")


def alerts(rendering):
    (group,) = rendering.one("PrometheusRule", "monitoring")["spec"]["groups"]
    return {rule["alert"] for rule in group["rules"]}


def test_promtool_accepts_the_rules_and_each_fires_when_it_should(everything, tmp_path):
    (tmp_path / "rules.json").write_text(json.dumps(everything.one("PrometheusRule", "monitoring")["spec"]))
    shutil.copy(RULE_TESTS, tmp_path)
    for command in (["check", "rules", "rules.json"], ["test", "rules", RULE_TESTS.name]):
        done = subprocess.run([needs("promtool"), *command], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    assert alerts(everything) == set(re.findall(r"alertname: (\w+)", RULE_TESTS.read_text()))


def test_a_farm_that_is_meant_to_have_no_capture_node_neither_alerts_nor_tests_for_one():
    rendering = render({"captureNode": {"replicas": 0}, "monitoring": {"alerts": {"enabled": True}}})
    assert "EvalfarmNoCaptureNode" not in alerts(rendering)
    assert "--tag=sandbox" in rendering.container("test")["args"]


def test_both_dashboards_are_offered_to_grafana(everything):
    offer = everything.one("ConfigMap", "monitoring")
    assert offer["metadata"]["labels"]["grafana_dashboard"] == "1"
    assert set(offer["data"]) == {"health.json", "trends.json"}
    for name, text in offer["data"].items():
        assert json.loads(text) == json.loads((CHART / "dashboards" / name).read_text())
