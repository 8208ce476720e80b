"""The command-line options that a config can be built from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Options:
    """None, False and () mean that the option was not given."""

    config: tuple[Path, ...] = ()
    export: str | None = None
    protocol: str | None = None
    header: tuple[str, ...] = ()
    compression: str | None = None
    queue_size: str | None = None
    spelling: str | None = None
    strip_nulls: str | None = None
    redact: bool = False
    max_attribute_bytes: int | None = None
    usage: bool = False
    usage_label: tuple[str, ...] = ()
    resource: tuple[str, ...] = ()
    sample: float | None = None
    only_genai: bool = False
    join_logs: bool | None = None
    backend: str | None = None
    remove_originals: bool = False
    split_tool_results: bool | None = None
    strict_messages: bool | None = None
    cost_attribute: str | None = None
    history: str | None = None
    offload: str | None = None
    offload_public_url: str | None = None
    grpc: str | None = None
    http: str | None = None
    admin: str | None = None
    data_dir: str | None = None
    workers: int | None = None
    log_level: str | None = None
    log_format: str | None = None


def only_given(**settings: Any) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value is not None}
