"""The exporter that command-line options and the `OTEL_EXPORTER_OTLP_*` variables ask for."""

import os
import re
from collections.abc import Collection
from typing import Any
from urllib.parse import unquote

from .backends import ANY, BACKENDS
from .errors import ConfigError, nearest
from .options import Options, only_given

PROTOCOLS = ("http/protobuf", "grpc", "http/json")
PREFIX = "OTEL_EXPORTER_OTLP_"
_TLS_VARIABLES = {
    "INSECURE": "insecure",
    "CERTIFICATE": "ca_file",
    "CLIENT_CERTIFICATE": "cert_file",
    "CLIENT_KEY": "key_file",
}
_VARIABLES = ("ENDPOINT", "PROTOCOL", "HEADERS", "COMPRESSION", "TIMEOUT", *_TLS_VARIABLES)
_MAX_TIMEOUT_IN_SECONDS = 120


def exporter_of(options: Options, signal: str) -> tuple[str, dict[str, Any]]:
    backend = BACKENDS.get(options.backend or "", ANY)
    own = _variables(f"{PREFIX}{signal.upper()}_")
    variables = _variables(PREFIX) | own
    if options.export and variables.get("ENDPOINT", options.export).rstrip("/") != options.export.rstrip("/"):
        variables = {}  # They describe another destination, which their credentials are for.
        own = {} if signal in backend.signals else own
    endpoint = options.export or variables.get("ENDPOINT")
    if not endpoint:
        return "file", {}
    if signal not in backend.signals:
        if "ENDPOINT" not in own:
            return "nop", {}
        backend, options = ANY, Options()  # The user has another place for this signal.
        variables, endpoint = own, own["ENDPOINT"]
    suggested = None if backend is ANY else backend.protocol_for(endpoint)
    protocol = options.protocol or suggested or variables.get("PROTOCOL", PROTOCOLS[0]).lower()
    if protocol not in PROTOCOLS:
        raise ConfigError(f"{PREFIX}PROTOCOL: {protocol!r} is not valid; {nearest(protocol, PROTOCOLS)}")
    pairs = [pair for pair in variables.get("HEADERS", "").split(",") if pair.strip()]
    headers = {name: unquote(value) for name, value in _headers(pairs, f"{PREFIX}HEADERS").items()}
    exporter = only_given(
        max_request_size=backend.max_request_size,
        headers={**backend.headers} | headers | _headers(options.header, "--header"),
        compression=options.compression or variables.get("COMPRESSION", "").lower() or None,
        timeout=_duration(variables["TIMEOUT"]) if "TIMEOUT" in variables else None,
        tls={key: variables[name] for name, key in _TLS_VARIABLES.items() if name in variables},
    )
    suffix = f"/{signal}" if own else ""
    if protocol == "grpc":
        return f"otlp_grpc{suffix}", exporter | {"endpoint": endpoint}
    exporter["encoding"] = "json" if protocol == "http/json" else "proto"
    if "ENDPOINT" in own:
        return f"otlp_http{suffix}", exporter | {f"{signal}_endpoint": endpoint}
    # Backends often document their traces URL, where the base is meant.
    return f"otlp_http{suffix}", exporter | {
        "endpoint": backend.base_url(endpoint.removesuffix("/v1/traces"))
    }


def _duration(timeout: str) -> str:
    """The specification says milliseconds, but the Python SDK reads the same variable as seconds."""
    if not re.fullmatch(r"\d+(\.\d+)?", timeout):
        return timeout
    return f"{timeout}s" if float(timeout) <= _MAX_TIMEOUT_IN_SECONDS else f"{timeout}ms"


def _variables(prefix: str) -> dict[str, str]:
    return {name: value for name in _VARIABLES if (value := os.environ.get(prefix + name, "").strip())}


def _headers(pairs: Collection[str], origin: str) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise ConfigError(f"{origin}: expected NAME=VALUE")
    return {name.strip().lower(): value.strip() for name, value in (pair.split("=", 1) for pair in pairs)}
