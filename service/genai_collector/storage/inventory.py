"""What a data folder holds, read from its files. Start-up, `/metrics` and `queue status` all ask here."""

import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from ..otlp.signals import SIGNALS, TRACES, Signal
from . import segments

# The state of data in a spool.
HELD = "held"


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
        for entry in segments.entries(folder):
            grouped[owner, signal, entry.state].append(entry)
    usages = []
    for (owner, signal, state), entries in grouped.items():
        oldest = min(entry.created_ns for entry in entries) / 1e9
        items, size = sum(entry.items() for entry in entries), sum(entry.size for entry in entries)
        usages.append(
            QueueUsage(owner, signal, state, items, size, max(0, time.time() - oldest) if oldest else 0)
        )
    return usages + [usage for owner, path in spools(data_dir) for usage in _held_in(owner, path)]


def spool_path(data_dir: Path, processor: str, pipeline: str) -> Path:
    return data_dir / "held" / quote(processor, safe="") / f"{quote(pipeline, safe='')}.v1"


def spools(data_dir: Path) -> list[tuple[str, Path]]:
    """Every spool in a data folder, with the processor that owns it."""
    return [(unquote(path.parent.name), path) for path in sorted(data_dir.glob("held/*/*.v1"))]


def _held_in(owner: str, path: Path) -> list[QueueUsage]:
    import sqlite3  # Only a service that holds data pays for it.

    from .spool.reading import read_totals

    try:
        return [
            QueueUsage(owner, SIGNALS[signal], HELD, items, size, max(0, time.time() - oldest))
            for signal, items, size, oldest in read_totals(path)
        ]
    except sqlite3.OperationalError:  # It is being set up.
        return []
    except sqlite3.DatabaseError:
        return [QueueUsage(owner, TRACES, "damaged", 0, path.stat().st_size, 0)]
