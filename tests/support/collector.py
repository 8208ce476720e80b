"""The real command, run as a process."""

import os
import signal
import subprocess
import sys

import yaml
from prometheus_client.parser import text_string_to_metric_families

from .net import eventually, free_port
from .otlp import fetch, post

COMMAND = [sys.executable, "-m", "genai_collector"]


def environment(extra=None):
    """Ours, without the variables that would steer the collector."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("OTEL_", "GENAI_COLLECTOR_")) and not name.lower().endswith("_proxy")
    }
    return kept | (extra or {})


def cli(*arguments, stdin=b"", env=None):
    """Run a command that ends by itself. Its output is text."""
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)], input=stdin, capture_output=True, env=environment(env), timeout=90
    )
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    return result


def pipeline(exporters, receiver=None, processors=None, signals=("traces",), extensions=None, **service):
    """A config in which every signal passes every component."""
    processors = {"normalize": None} if processors is None else processors
    stages = {"receivers": ["otlp"], "processors": list(processors), "exporters": list(exporters)}
    return {
        "receivers": {"otlp": receiver},
        "processors": processors,
        "exporters": exporters,
        "extensions": extensions,
        "service": {
            "pipelines": dict.fromkeys(signals, stages),
            "extensions": list(extensions or ()),
            **service,
        },
    }


class Collector:
    def __init__(self, folder, arguments=(), config=None, env=None, data_dir=None, command=COMMAND):
        folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = data_dir or folder / "data"
        self._log, self._output = folder / "stderr", folder / "stdout"
        self._env = environment(env)
        addresses = {name: f"127.0.0.1:{free_port()}" for name in ("grpc", "http", "admin")}
        self.grpc_url, self.http_url, self.admin_url = (f"http://{address}" for address in addresses.values())
        self.command = [*command, "run", "--data-dir", str(self.data_dir), *map(str, arguments)]
        self.command += [f"--{name}={address}" for name, address in addresses.items()]
        if config is not None:
            self._write_config(config)
            self.command += ["--config", str(folder / "config.yaml")]
        self.process = None

    def _write_config(self, config):
        text = config if isinstance(config, str) else yaml.safe_dump(config, sort_keys=False)
        self._log.with_name("config.yaml").write_text(text)

    def reload(self, config, result="ok"):
        before = self.metric("genai_collector_config_reloads_total")
        expected = self.metric("genai_collector_config_reloads_total", result=result) + 1
        self._write_config(config)
        self.process.send_signal(signal.SIGHUP)
        self.wait_for_metric("genai_collector_config_reloads_total", before + 1)
        assert self.metric("genai_collector_config_reloads_total", result=result) == expected, self.log

    def start(self):
        with self._log.open("ab") as log, self._output.open("ab") as output:
            self.process = subprocess.Popen(self.command, stdout=output, stderr=log, env=self._env)
        eventually(self._is_ready)
        return self

    def _is_ready(self):
        assert self.process.poll() is None, self.log
        try:
            return fetch(f"{self.admin_url}/readyz").status == 200
        except OSError:
            return False

    @property
    def log(self):
        return self._log.read_text()

    @property
    def output(self):
        return self._output.read_text()

    def send(self, body, signal="traces"):
        reply = post(self.http_url, body, signal)
        assert reply.status == 200, reply.body

    def metric(self, name, **labels):
        """The sum of the series that have these labels."""
        families = text_string_to_metric_families(fetch(f"{self.admin_url}/metrics").body.decode())
        samples = [sample for family in families for sample in family.samples]
        return sum(
            each.value for each in samples if each.name == name and labels.items() <= each.labels.items()
        )

    def wait_for_metric(self, name, value, **labels):
        eventually(lambda: self.metric(name, **labels) == value)

    def wait_until_drained(self, timeout=90):
        """Until only dead letters are on disk."""
        eventually(lambda: not any(".queued." in path.name for path in self.queue_files()), timeout)

    def queue_files(self):
        return sorted(self.data_dir.glob("queue/*/*/*.*")) + sorted(
            self.data_dir.glob("queue/*/tenants/*/*/*")
        )

    def stop(self, signal_number=signal.SIGINT):
        self.process.send_signal(signal_number)
        return self.process.wait(60)

    def kill(self):
        if self.process:
            self.stop(signal.SIGKILL)
