"""What a data folder holds, read from its files. Start-up, `/metrics` and `queue status` all ask here."""

import time
from collections import defaultdict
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
    """One entry for each state of each queue that has files in it."""
    usages = []
    for owner, signal, folder in segments.folders(data_dir):
        by_state = defaultdict(list)
        for entry in segments.entries(folder):
            by_state[entry.state].append(entry)
        for state, entries in by_state.items():
            oldest = entries[0].created_ns / 1e9
            items, size = sum(entry.items() for entry in entries), sum(entry.size for entry in entries)
            usages.append(
                QueueUsage(owner, signal, state, items, size, max(0, time.time() - oldest) if oldest else 0)
            )
    return usages
