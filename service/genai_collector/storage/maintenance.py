"""What the `queue` commands do. They take the same file locks as the service, so it may be running."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import get_args

from ..config.errors import UserError
from ..otlp.codec import json_encode
from ..otlp.signals import LOGS, TRACES, Signal
from . import records, segments
from .files import make_private_folder, sync_path
from .inventory import QueueUsage, spools, take_inventory
from .segments import QUEUED, RETRYABLE_STATES, Entry, Segment
from .spool.reading import read_held

_DEAD_LETTERS = set(get_args(segments.State)) - {QUEUED}
# How long to wait for files that the service has locked.
_LOCK_WAIT = 3


@dataclass(frozen=True)
class Selection:
    data_dir: Path
    exporter: str | None
    signal: str | None

    def usages(self) -> list[QueueUsage]:
        return [usage for usage in take_inventory(self.data_dir) if self._wants(usage.owner, usage.signal)]

    def json_lines(self, queued_too: bool) -> Iterator[bytes]:
        for signal, entry in self._entries({*RETRYABLE_STATES, QUEUED} if queued_too else RETRYABLE_STATES):
            with suppress(FileNotFoundError), entry.open() as file:  # It may have been delivered meanwhile.
                for payload in records.decode(file.read())[0]:
                    yield json_encode.encode(signal, payload.data) + b"\n"
        for (owner, path), signal in product(spools(self.data_dir) if queued_too else (), (TRACES, LOGS)):
            for data in read_held(path, signal.name) if self._wants(owner, signal) else ():
                yield json_encode.encode(signal, data) + b"\n"

    def requeue(self, to: str | None) -> tuple[int, int, int]:
        def move(segment: Segment, signal: Signal, items: int) -> None:
            folder = segment.path.parent
            # A tenant's data stays with its headers.
            if to and folder.parents[1].name != segments.TENANTS:
                folder = segments.folder_of(self.data_dir, to, signal)
            make_private_folder(folder)
            segment.rename(QUEUED, items, folder)
            sync_path(folder)

        return self._handle(
            {*RETRYABLE_STATES, QUEUED} if to and to != self.exporter else RETRYABLE_STATES, move
        )

    def drop(self, queued_too: bool) -> tuple[int, int, int]:
        return self._handle(
            _DEAD_LETTERS | {QUEUED} if queued_too else _DEAD_LETTERS, lambda segment, *_: segment.delete()
        )

    def _handle(
        self, states: Collection[str], action: Callable[[Segment, Signal, int], None]
    ) -> tuple[int, int, int]:
        """Return the items and bytes that were handled, and the number of files that stayed locked."""
        items = size = 0
        started = time.monotonic()
        # What a running service stores from now on is left alone.
        selected = {entry.created_ns for _, entry in self._entries(states)}
        while True:
            busy = 0
            for signal, entry in self._entries(states):
                if entry.created_ns not in selected:
                    continue
                try:
                    if not (segment := Segment.claim(entry.path)):
                        busy += 1
                        continue
                    count = entry.items()
                    action(segment, signal, count)
                    segment.release()
                except OSError as error:
                    raise UserError(f"{entry.path}: {error.strerror}") from None
                items, size = items + count, size + entry.size
            if not busy or time.monotonic() - started > _LOCK_WAIT:
                return items, size, busy
            time.sleep(0.1)

    def _entries(self, states: Collection[str]) -> Iterator[tuple[Signal, Entry]]:
        for owner, signal, folder in segments.folders(self.data_dir):
            if self._wants(owner, signal):
                yield from ((signal, entry) for entry in segments.entries(folder) if entry.state in states)

    def _wants(self, owner: str, signal: Signal) -> bool:
        return self.exporter in (None, owner) and self.signal in (None, signal.name)
