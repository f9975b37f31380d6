"""A real Prometheus, which scrapes what the chart's PodMonitor selects and evaluates its rules."""

import json
import time
import urllib.parse
import urllib.request

from tests.deploy.installed import output_of
from tests.farm import Daemon, free_port, needs, until


def targets(monitor):
    """What the PodMonitor selects now. Debian builds Prometheus without discovery for Kubernetes."""
    selector, (endpoint,) = monitor["spec"]["selector"], monitor["spec"]["podMetricsEndpoints"]
    terms = [f"{key}={value}" for key, value in selector["matchLabels"].items()]
    terms += [f"{each['key']} in ({','.join(each['values'])})" for each in selector["matchExpressions"]]
    where = ["--namespace", monitor["metadata"]["namespace"], "--selector", ",".join(terms)]
    for pod in json.loads(output_of("kubectl", "get", "pods", *where, "-o", "json"))["items"]:
        ports = {port["name"]: port["containerPort"] for port in pod["spec"]["containers"][0]["ports"]}
        address = f"{pod['status']['podIP']}:{ports[endpoint['port']]}"
        yield {"targets": [address], "labels": {"pod": pod["metadata"]["name"]}}


class Prometheus(Daemon):
    def __init__(self, folder, rendering):
        monitor = rendering.one("PodMonitor", "monitoring")
        self.job = "{namespace}/{name}".format(**monitor["metadata"])
        self.port = free_port()
        (folder / "rules.json").write_text(json.dumps(rendering.one("PrometheusRule", "monitoring")["spec"]))
        config = {
            "global": {"scrape_interval": "2s", "evaluation_interval": "2s"},
            "rule_files": ["rules.json"],
            "scrape_configs": [{"job_name": self.job, "static_configs": list(targets(monitor))}],
        }
        (folder / "prometheus.yml").write_text(json.dumps(config))
        command = [needs("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        super().__init__(
            [*command, f"--web.listen-address=127.0.0.1:{self.port}"], folder / "log", cwd=folder
        )

    def is_up(self):
        try:
            return bool(self.query("up"))
        except OSError:
            return False

    def get(self, path, **parameters):
        url = f"http://127.0.0.1:{self.port}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        with urllib.request.urlopen(url, timeout=30) as answer:
            return json.load(answer)["data"]

    def query(self, expression):
        return self.get("query", query=expression)["result"]

    def sums(self, series, label):
        """The series' total for each value of the label."""
        rows = self.query(f"sum by ({label}) ({series})")
        return {row["metric"].get(label): float(row["value"][1]) for row in rows}

    def catch_up(self, pods):
        """Waits until it has scraped that many pods afresh."""
        fresh = f"timestamp(up) > {time.time()} and up == 1"
        until(lambda: len(self.query(fresh)) == pods, "a scrape of every pod")
