"""Builds from command-line options and `OTEL_EXPORTER_OTLP_*` variables the same tree that a file holds."""

import os
import re
from collections.abc import Collection
from dataclasses import replace
from functools import reduce
from typing import Any
from urllib.parse import unquote

import msgspec

from ..component.factory import SIGNAL_NAMES
from .errors import ConfigError, nearest
from .model import Config, build_config
from .option_processors import processors_of
from .options import Options, only_given
from .source import merged, read_file

PROTOCOLS = ("http/protobuf", "grpc", "http/json")
_PREFIX = "OTEL_EXPORTER_OTLP_"
_TLS_VARIABLES = {
    "INSECURE": "insecure",
    "CERTIFICATE": "ca_file",
    "CLIENT_CERTIFICATE": "cert_file",
    "CLIENT_KEY": "key_file",
}
_VARIABLES = ("ENDPOINT", "PROTOCOL", "HEADERS", "COMPRESSION", "TIMEOUT", *_TLS_VARIABLES)
_MAX_TIMEOUT_IN_SECONDS = 120
# The options that may go with a config file, and the keys that they set.
_KEYS = {
    "grpc": "receivers.otlp.protocols.grpc.endpoint",
    "http": "receivers.otlp.protocols.http.endpoint",
    "admin": "service.admin",
    "data_dir": "service.data_dir",
    "workers": "service.workers",
    "log_level": "service.telemetry.logs.level",
    "log_format": "service.telemetry.logs.encoding",
}
# By a word in an exporter's key.
_ORIGINS = {
    "headers": f"--header or {_PREFIX}HEADERS",
    "endpoint": f"--export or {_PREFIX}ENDPOINT",
    "compression": f"--compression or {_PREFIX}COMPRESSION",
    "timeout": f"{_PREFIX}TIMEOUT",
    "queue_size": "--queue-size",
    "usage": "--usage-label",
    "tail_sampling": "--sample",
}


def load(options: Options, from_variables: Collection[str] = (), warnings: list[str] | None = None) -> Config:
    """An option overrides the file; one named in `from_variables` only fills what the file leaves out.

    With a list of `warnings`, an unset variable is added to it and is no error.
    """

    def on_unset(problem: str) -> None:
        if warnings is None:
            raise ConfigError(f"{problem}; set it, or give a default as in ${{env:NAME:-default}}")
        warnings.append(problem)

    if not options.config:
        tree = _tree(options)
    else:
        for name, value in vars(options).items():
            if (value or type(value) is float) and name not in _KEYS and name != "config":
                raise ConfigError(f"--{name.replace('_', '-')} cannot go with --config: put it in the file")
        tree = reduce(merged, [read_file(path, on_unset) for path in options.config])
    given = only_given(**{name: getattr(options, name) for name in _KEYS})
    if given.get("log_format") == "text":
        given["log_format"] = "console"
    # A file can name these two in several ways, so only a built config says whether it does.
    fallbacks = {name: given.pop(name) for name in ("admin", "data_dir") if name in from_variables}
    for name, value in given.items():
        _put(tree, _KEYS[name].split("."), value, name in from_variables)
    config = build_config(tree) if options.config else _build_in_terms_of_options(tree)
    unnamed = {name: value for name, value in fallbacks.items() if not getattr(config, f"named_{name}")}
    return replace(config, service=msgspec.structs.replace(config.service, **unnamed))


def _build_in_terms_of_options(tree: Any) -> Config:
    """Someone who wrote no file should hear of the option, and not of the key that it sets."""
    try:
        return build_config(tree)
    except ConfigError as error:
        key, _, problem = str(error).splitlines()[0].partition(": ")
        origins = [origin for word, origin in _ORIGINS.items() if word in key]
        raise ConfigError(f"{origins[0]}: {problem}" if origins else str(error)) from None


def _put(tree: Any, path: list[str], value: Any, only_if_absent: bool) -> None:
    is_listener = path[0] == "receivers"
    for name in path[:-1]:
        if not isinstance(tree, dict):
            return
        if is_listener and name == "protocols":
            tree.setdefault(name, {"grpc": None, "http": None})
        if is_listener and name not in tree:
            return  # An address does not switch on a listener that the file leaves out.
        tree[name] = {} if tree.get(name) is None else tree[name]
        tree = tree[name]
    if isinstance(tree, dict) and not (only_if_absent and path[-1] in tree):
        tree[path[-1]] = value


def _tree(options: Options) -> dict[str, Any]:
    processors = processors_of(options)
    exporters, pipelines = {}, {}
    for signal in SIGNAL_NAMES:
        name, exporter = _exporter(options, signal)
        if options.queue_size:
            exporter["sending_queue"] = {"sizer": "bytes", "queue_size": options.queue_size}
        exporters[name] = exporter
        pipelines[signal] = {"receivers": ["otlp"], "processors": list(processors), "exporters": [name]}
    return {
        "receivers": {"otlp": {}},
        "processors": processors,
        "exporters": exporters,
        "service": {"pipelines": pipelines},
    }


def _exporter(options: Options, signal: str) -> tuple[str, dict[str, Any]]:
    own = _variables(f"{_PREFIX}{signal.upper()}_")
    variables = _variables(_PREFIX) | own
    if options.export and variables.get("ENDPOINT", options.export).rstrip("/") != options.export.rstrip("/"):
        variables = own = {}  # They describe another destination, which their credentials are for.
    endpoint = options.export or variables.get("ENDPOINT")
    if not endpoint:
        return "file", {}
    protocol = options.protocol or variables.get("PROTOCOL", PROTOCOLS[0]).lower()
    if protocol not in PROTOCOLS:
        raise ConfigError(f"{_PREFIX}PROTOCOL: {protocol!r} is not valid; {nearest(protocol, PROTOCOLS)}")
    pairs = [pair for pair in variables.get("HEADERS", "").split(",") if pair.strip()]
    headers = {name: unquote(value) for name, value in _headers(pairs, f"{_PREFIX}HEADERS").items()}
    exporter = only_given(
        headers=headers | _headers(options.header, "--header"),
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
    return f"otlp_http{suffix}", exporter | {"endpoint": endpoint.removesuffix("/v1/traces")}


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
