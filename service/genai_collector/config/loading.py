"""Loads a config from files, or builds from command-line options the same tree that a file holds."""

from collections.abc import Collection
from dataclasses import replace
from functools import reduce
from typing import Any

import msgspec

from ..component.factory import SIGNAL_NAMES
from .backends import with_backend
from .errors import ConfigError
from .model import Config, build_config
from .option_exporters import PREFIX, exporter_of
from .option_processors import processors_of
from .options import Options, only_given
from .source import merged, read_file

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
    "headers": f"--header or {PREFIX}HEADERS",
    "endpoint": f"--export or {PREFIX}ENDPOINT",
    "compression": f"--compression or {PREFIX}COMPRESSION",
    "timeout": f"{PREFIX}TIMEOUT",
    "queue_size": "--queue-size",
    "usage": "--usage-label",
    "tail_sampling": "--sample",
    "offload": "--offload",
}


def load(options: Options, from_variables: Collection[str] = (), warnings: list[str] | None = None) -> Config:
    """An option overrides the file; one named in `from_variables` only fills what the file leaves out.

    With a list of `warnings`, an unset variable is added to it and is no error.
    """

    def on_unset(problem: str) -> None:
        if warnings is None:
            raise ConfigError(f"{problem}; set it, or give a default as in ${{env:NAME:-default}}")
        warnings.append(problem)

    notes: list[str] = []
    if not options.config:
        options, notes = with_backend(options)
        tree = _tree(options)
        if discarded := [
            name for name, each in tree["service"]["pipelines"].items() if each["exporters"] == ["nop"]
        ]:
            notes.append(
                f"{options.backend} has no route for {' or '.join(discarded)}, so those are discarded"
            )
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
    return replace(
        config, notes=notes + config.notes, service=msgspec.structs.replace(config.service, **unnamed)
    )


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
        name, exporter = exporter_of(options, signal)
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
