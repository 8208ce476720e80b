"""What every processor is given, and what it owes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ..otlp.batch import Batch


@dataclass(frozen=True)
class Context:
    # The component's name in the config, such as `normalize/phoenix`.
    name: str
    # The data folder, which workers share. None when there is no service.
    data_dir: Path | None = None


class Processor(Protocol):
    """Built as `Processor(settings, context)`, which raises `ConfigError` for settings it cannot use."""

    def process(self, batch: Batch) -> None:
        """Edit the spans or log records of `batch`. Odd input never raises."""
