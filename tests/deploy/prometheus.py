"""A real Prometheus that finds the farm's pods as the chart's PodMonitor says to."""

import json
import os
import re
import time
import urllib.parse
import urllib.request

from tests.farm import Daemon, free_port, needs, until


class Prometheus(Daemon):
    def __init__(self, folder, rendering):
        monitor = rendering.one("PodMonitor", "monitoring")
        self.job = "{namespace}/{name}".format(**monitor["metadata"])
        self.port = free_port()
        (folder / "rules.json").write_text(json.dumps(rendering.one("PrometheusRule", "monitoring")["spec"]))
        config = {
            "global": {"scrape_interval": "2s", "evaluation_interval": "2s"},
            "rule_files": ["rules.json"],
            "scrape_configs": [self._scraping(monitor)],
        }
        (folder / "prometheus.yml").write_text(json.dumps(config))
        command = [needs("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        super().__init__(
            [*command, f"--web.listen-address=127.0.0.1:{self.port}"], folder / "log", cwd=folder
        )

    def _scraping(self, monitor):
        selector, (endpoint,) = monitor["spec"]["selector"], monitor["spec"]["podMetricsEndpoints"]
        labels = {
            **selector["matchLabels"],
            **{e["key"]: "|".join(e["values"]) for e in selector["matchExpressions"]},
        }
        wanted = {f"label_{re.sub(r'[./]', '_', key)}": value for key, value in labels.items()}
        wanted["container_port_name"] = endpoint["port"]
        keep = [
            {"action": "keep", "source_labels": [f"__meta_kubernetes_pod_{k}"], "regex": v}
            for k, v in wanted.items()
        ]
        namespaces = {"names": [monitor["metadata"]["namespace"]]}
        return {
            "job_name": self.job,
            "kubernetes_sd_configs": [
                {"role": "pod", "kubeconfig_file": os.environ["KUBECONFIG"], "namespaces": namespaces}
            ],
            "relabel_configs": [
                *keep,
                {"source_labels": ["__meta_kubernetes_pod_name"], "target_label": "pod"},
            ],
        }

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
