"""What each backend needs, for `--backend`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from ..component.factory import SIGNAL_NAMES
from .options import Options

_GRPC_PORT = ":4317"


@dataclass(frozen=True)
class Backend:
    # The values of options that the user has not given.
    options: Mapping[str, Any]
    # Those that it has a route for.
    signals: tuple[str, ...] = ("traces",)
    takes_grpc: bool = False
    # Under its base URL, before `/v1/traces`.
    path: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    max_request_size: int | None = None

    def protocol_for(self, endpoint: str) -> str | None:
        """None leaves the choice to the OpenTelemetry variables."""
        if not self.takes_grpc:
            return "http/protobuf"
        return "grpc" if (urlsplit(endpoint).netloc or endpoint).endswith(_GRPC_PORT) else None

    def base_url(self, endpoint: str) -> str:
        return endpoint.rstrip("/").removesuffix(self.path) + self.path if self.path else endpoint


_READS_SPANS = {"spelling": "semconv", "join_logs": True}

ANY = Backend({}, SIGNAL_NAMES)
BACKENDS = {
    "introspection": Backend({"spelling": "canonical"}, ("traces", "logs")),
    "phoenix": Backend(_READS_SPANS | {"split_tool_results": True, "strict_messages": True}, takes_grpc=True),
    "mlflow": Backend(
        _READS_SPANS | {"split_tool_results": True, "strict_messages": True},
        headers={"x-mlflow-experiment-id": "0"},
    ),
    "langfuse": Backend(
        _READS_SPANS | {"cost_attribute": "gen_ai.usage.cost"},
        path="/api/public/otel",
        headers={"x-langfuse-ingestion-version": "4"},
    ),
    "jaeger": Backend(_READS_SPANS, takes_grpc=True),
    # Tempo cuts a longer attribute anywhere, and Grafana Cloud never takes a larger request.
    "tempo": Backend(_READS_SPANS | {"max_attribute_bytes": 2048}, takes_grpc=True, max_request_size=500_000),
}


def with_backend(options: Options) -> tuple[Options, list[str]]:
    """The options with the backend's in place of those that are not given, and lines that say what was set."""
    if not (backend := BACKENDS.get(options.backend or "")):
        return options, []
    filled = {name: value for name, value in backend.options.items() if getattr(options, name) is None}
    named = {header.partition("=")[0].strip().lower() for header in options.header}
    settings = [
        f"--{name.replace('_', '-')}{'' if value is True else f' {value}'}" for name, value in filled.items()
    ]
    settings += [f"--header {name}={value}" for name, value in backend.headers.items() if name not in named]
    settings += [f"the path {backend.path}"] * bool(backend.path)
    settings += [f"requests of at most {backend.max_request_size} bytes"] * bool(backend.max_request_size)
    notes = [f"--backend {options.backend} sets {', '.join(settings) or 'nothing that was not given'}"]
    return replace(options, **filled), notes
