"""docs/farm.md keeps up with the chart, the settings and the metrics."""

import importlib
import re

import pytest
import yaml
from prometheus_client.metrics import MetricWrapperBase

from evalfarm.core.settings import PREFIX, Settings
from tests.deploy.chart import CHART, render
from tests.farm import REPOSITORY

MANUAL = (REPOSITORY / "docs/farm.md").read_text()


def table(heading):
    """The names in each row's first cell, with its second."""
    section = MANUAL.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    rows = re.findall(r"^\|(.*?)\|(.*?)\|", section, re.MULTILINE)
    return {name: second.strip() for first, second in rows for name in re.findall(r"`(\w+)`", first)}


def test_it_lists_every_setting_with_its_default():
    listed = {name.removeprefix(PREFIX).lower(): default for name, default in table("Settings").items()}
    assert set(listed) == set(Settings.model_fields) - {"private", "environ"}
    stated = {name: default.strip("`") for name, default in listed.items() if default.startswith("`")}
    assert Settings.model_validate(stated).model_dump() == Settings().model_dump()


def test_it_lists_every_series_with_its_labels():
    exported = {}
    for package in ("evalfarm_scheduler", "evalfarm_worker", "evalfarm_capture"):
        for metric in vars(importlib.import_module(f"{package}.metrics")).values():
            if isinstance(metric, MetricWrapperBase):
                (family,) = metric.describe()
                name = family.name + ("_total" if family.type == "counter" else "")
                exported[name] = ", ".join(f"`{label}`" for label in metric._labelnames)
    assert table("Metrics") == exported


def test_it_explains_every_alert():
    assert set(table("Alerts")) == set(
        re.findall(r"alert: (\w+)", (CHART / "templates/alerts.yaml").read_text())
    )


@pytest.mark.parametrize(
    "sample", re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL), ids=lambda sample: sample.partition(":")[0]
)
def test_each_sample_of_values_renders_and_changes_the_farm(sample, defaults):
    def settled(rendering):
        return [each for each in rendering if each["kind"] != "Secret"]

    assert settled(render(yaml.safe_load(sample))) != settled(defaults)
