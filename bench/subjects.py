"""The programs under test, and the command that starts each."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import peers
from bench.peers import ottl

type Config = dict[str, Any]
OURS = "genai-collector"
OUR_COMMAND = (sys.executable, "-m", "genai_collector")


@dataclass(frozen=True)
class Wiring:
    """Where one process listens, keeps its files and delivers."""

    folder: Path
    http_port: int
    grpc_port: int
    admin_port: int
    export_url: str
    protocol: str
    compression: str

    @property
    def data_dir(self) -> Path:
        return self.folder / "data"

    @property
    def output_file(self) -> Path:
        return self.folder / "spans.jsonl"


@dataclass(frozen=True)
class Subject:
    name: str
    command: Callable[[Wiring], list[str]]
    rewrites: bool = True
    has_admin_port: bool = False
    needs: Path | None = None

    @property
    def installed(self) -> bool:
        return self.needs is None or self.needs.exists()


def _otlp_receiver(wiring: Wiring) -> Config:
    ports = {"grpc": wiring.grpc_port, "http": wiring.http_port}
    return {"otlp": {"protocols": {name: {"endpoint": f"127.0.0.1:{port}"} for name, port in ports.items()}}}


def _otlp_exporter(wiring: Wiring) -> Config:
    if wiring.protocol == "grpc":
        endpoint = wiring.export_url.removeprefix("http://")
        settings = {"endpoint": endpoint, "compression": wiring.compression, "tls": {"insecure": True}}
        return {"otlp_grpc": settings}
    return {"otlp_http": {"endpoint": wiring.export_url, "compression": wiring.compression}}


def _config(wiring: Wiring, sections: Config) -> Config:
    """One trace pipeline, OTLP to OTLP unless `sections` says otherwise. Both collectors read this layout."""
    config = {"receivers": _otlp_receiver(wiring), "exporters": _otlp_exporter(wiring)} | sections
    pipeline = {section: list(components) for section, components in config.items()}
    return config | {"service": {"pipelines": {"traces": pipeline}}}


def _config_option(wiring: Wiring, config: Config) -> str:
    path = wiring.folder / "config.yaml"
    path.write_text(json.dumps(config))
    return f"--config={path}"


def _our_run(wiring: Wiring) -> list[str]:
    return [*OUR_COMMAND, "run", f"--admin=127.0.0.1:{wiring.admin_port}", f"--data-dir={wiring.data_dir}"]


def ours(*options: str) -> Subject:
    def command(wiring: Wiring) -> list[str]:
        return [
            *_our_run(wiring),
            f"--grpc=127.0.0.1:{wiring.grpc_port}",
            f"--http=127.0.0.1:{wiring.http_port}",
            f"--export={wiring.export_url}",
            f"--protocol={wiring.protocol}",
            f"--compression={wiring.compression}",
            *options,
        ]

    return Subject(OURS, command, has_admin_port=True)


def ours_configured(**sections: Config) -> Subject:
    def command(wiring: Wiring) -> list[str]:
        config = _config(wiring, {"processors": {"normalize": {}}} | sections)
        return [*_our_run(wiring), _config_option(wiring, config)]

    return Subject(OURS, command, has_admin_port=True)


def _ours_to_file(wiring: Wiring) -> list[str]:
    return ours_configured(
        exporters={"file": {"path": str(wiring.output_file), "rotation": {"max_megabytes": 100_000}}}
    ).command(wiring)


def collector(name: str, **sections: Config) -> Subject:
    """At its best: its quickest compression, which only HTTP can choose, and fewer garbage collections."""

    def command(wiring: Wiring) -> list[str]:
        config = _config(wiring, sections)
        config["service"]["telemetry"] = {"metrics": {"level": "none"}, "logs": {"level": "warn"}}
        for name, exporter in config["exporters"].items():
            if name == "otlp_http" and wiring.compression != "none":
                exporter["compression_params"] = {"level": 1}
        return ["env", "GOGC=400", str(peers.COLLECTOR), ottl.FEATURE_GATE, _config_option(wiring, config)]

    rewrites = "transform" in sections.get("processors", {})
    return Subject(name, command, rewrites, needs=peers.COLLECTOR)


def _rotel(wiring: Wiring) -> list[str]:
    return [
        str(peers.ROTEL),
        "start",
        f"--otlp-grpc-endpoint=127.0.0.1:{wiring.grpc_port}",
        f"--otlp-http-endpoint=127.0.0.1:{wiring.http_port}",
        f"--otlp-exporter-endpoint={wiring.export_url}",
        f"--otlp-exporter-protocol={wiring.protocol.partition('/')[0]}",
        f"--otlp-exporter-compression={wiring.compression}",
    ]


def _ours_unguarded(wiring: Wiring) -> list[str]:
    return [sys.executable, "-m", "bench.unguarded", *ours().command(wiring)[len(OUR_COMMAND) :]]


OURS_UNGUARDED = Subject(OURS, _ours_unguarded, has_admin_port=True)
OURS_TO_FILE = Subject(OURS, _ours_to_file, has_admin_port=True)
ROTEL = Subject("Rotel, forwarding", _rotel, rewrites=False, needs=peers.ROTEL)
COLLECTOR_FORWARDING = collector("Collector, forwarding")
COLLECTOR_OTTL = collector("Collector, OTTL", processors={"transform": ottl.parsing()})
COLLECTOR_REGEX = collector("Collector, regex", processors={"transform": ottl.regex()})
COLLECTOR_OTTL_BATCHING = collector(
    "Collector, OTTL and batch", processors={"transform": ottl.parsing(), "batch": {}}
)
