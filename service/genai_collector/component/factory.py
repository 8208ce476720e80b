"""How a type of component is configured and built."""

from collections.abc import Collection
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

SIGNAL_NAMES = ("traces", "logs", "metrics")
SPANS_AND_LOGS = ("traces", "logs")


@dataclass(frozen=True)
class Factory:
    settings: type
    # `module:Class` in the folder of the settings. Reading a config does not import it. Empty if the
    # settings are all that there is.
    implementation: str = ""
    # In a pipeline of another signal, a processor is passed over.
    signals: Collection[str] = SIGNAL_NAMES
    # A processor that keeps content from leaving. What it cannot handle is dropped, and not passed on or stored.
    fails_closed: bool = False
    # A processor whose promise must also hold for content that a later one adds.
    bounds_content: bool = False
    # A processor with a spool, which its traces pipeline shares with a logs pipeline.
    holds_data: bool = False

    def load(self) -> Any:
        return resolve_name(f"{self.settings.__module__}.{self.implementation}")
