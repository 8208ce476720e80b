"""What the service gives a component."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .interfaces import Consumer


@dataclass(frozen=True)
class Host:
    # The component's name in the config, such as `normalize/phoenix`.
    name: str
    # The data folder, which workers share. None when there is no service.
    data_dir: Path | None = None
    # By name.
    extensions: Mapping[str, Any] = field(default_factory=dict)
    # For a stage: the rest of its pipeline, or all the pipelines of a connector.
    downstream: Consumer | None = None
    # For a connector: each of its pipelines, and what joins outputs so that a retry repeats nothing in any.
    pipelines: Mapping[str, Consumer] = field(default_factory=dict)
    fanout: Callable[[Mapping[str, Consumer]], Consumer] | None = None
    is_ready: Callable[[], bool] = bool
