"""What a data folder holds, read from its files. Start-up, `/metrics` and `queue status` all ask here."""

import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..otlp.signals import Signal
from . import segments


@dataclass(frozen=True)
class QueueUsage:
    owner: str
    signal: Signal
    state: str
    items: int
    size: int
    age: float


def take_inventory(data_dir: Path) -> list[QueueUsage]:
    """One entry for each state of each exporter and signal that has files."""
    grouped: dict[tuple[str, Signal, str], list[segments.Entry]] = defaultdict(list)
    for owner, signal, folder in segments.folders(data_dir):
        with suppress(FileNotFoundError):  # A tenant's folder goes when it is empty.
            for entry in segments.entries(folder):
                grouped[owner, signal, entry.state].append(entry)
    usages = []
    for (owner, signal, state), entries in grouped.items():
        oldest = min(entry.created_ns for entry in entries) / 1e9
        items, size = sum(entry.items() for entry in entries), sum(entry.size for entry in entries)
        usages.append(
            QueueUsage(owner, signal, state, items, size, max(0, time.time() - oldest) if oldest else 0)
        )
    return usages
