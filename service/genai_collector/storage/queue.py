"""One exporter's queue for one signal: bounded, with group commits off the event loop."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..component.errors import RetryableError
from ..otlp.batch import Payload
from . import records, segments
from .files import free_space, make_private_folder
from .segments import QUEUED, Segment, State

log = logging.getLogger(__name__)

# A request comes from one file, so this is how far small requests are merged.
_SEGMENT_BYTES = 2 << 20
_SCAN_INTERVAL = 1.0


class Queue:
    def __init__(self, name: str, folder: Path, capacity: int, workers: int) -> None:
        """Several `workers` fill the folder, each taking its part of the room that is left."""
        self.name = name
        self.folder = folder
        # Set whenever there may be something new to send.
        self.changed = asyncio.Event()
        self._capacity = capacity
        self._workers = workers
        self._room = self._written = self._reserved = self._file_count = 0
        self._found: list[Path] = []
        self._commits: list[tuple[list[Payload], asyncio.Future[None]]] = []
        self._has_commits = asyncio.Event()
        self._writing = asyncio.Lock()
        self._open: Segment | None = None
        self._open_bytes = self._open_items = 0
        self._opened_at = 0.0
        self._sealed: list[Path] = []
        self._note_scan(self._scan(), 0)

    @property
    def is_idle(self) -> bool:
        """Whether every stored request is in a file that `take_found` has named."""
        return not (self._found or self._open or self._reserved)

    @property
    def open_age(self) -> float | None:
        """Seconds since the file that is being appended to was begun."""
        return time.monotonic() - self._opened_at if self._open else None

    def take_found(self) -> list[Path]:
        """Files to send, oldest first. One is named again for as long as it exists."""
        found, self._found = self._found, []
        return found

    def append(self, payloads: list[Payload]) -> asyncio.Future[None]:
        """Take room at once, or raise `RetryableError`. The future ends when the data is synced, or with that error."""
        self._reserve(payloads)
        synced = asyncio.get_running_loop().create_future()
        self._commits.append((payloads, synced))
        self._has_commits.set()
        return synced

    async def append_claimed(self, payloads: list[Payload]) -> Segment:
        """Store data that is being sent, in a file of its own that is already claimed."""
        self._reserve(payloads)
        try:
            segment = await asyncio.to_thread(segments.write_records, self.folder, QUEUED, payloads)
        except OSError as error:
            raise self._refusal(f"cannot be written: {error.strerror}") from None
        finally:
            self._reserved -= size_of(payloads)
        self._charge(segment.size)
        return segment

    async def seal(self) -> None:
        """End the file that is being appended to, so that it can be sent."""
        async with self._writing:
            self._seal()
            self._note_sealed()

    async def complete(
        self, segment: Segment, kept: list[Payload], dead_letters: dict[State, list[Payload]], damaged: bytes
    ) -> Segment | None:
        """Replace a claimed file by what is left of it, and return the claimed file that holds `kept`, if any.

        After an OSError, the file is as it was.
        """
        successor, added = await asyncio.to_thread(self._replace, segment, kept, dead_letters, damaged)
        self._charge(added)
        return successor

    async def run(self) -> None:
        """Commit until cancelled."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._keep_scanning())
            while True:
                await self._has_commits.wait()
                async with self._writing:
                    await self._commit()
                self.changed.set()

    def _reserve(self, payloads: list[Payload]) -> None:
        needed = self._reserved + size_of(payloads)
        if needed > self._room:
            raise self._refusal("is full")
        with suppress(OSError):  # A folder that is gone is made again by the write.
            # Half of what the file exporter leaves, so that there is room to wait in when that one stops.
            free, reserve = free_space(self.folder)
            if needed > free - reserve // 2:
                raise self._refusal("has no disk space left")
        self._reserved = needed

    def _refusal(self, shortage: str) -> RetryableError:
        return RetryableError(f"the queue of {self.name} {shortage}")

    def _charge(self, size: int) -> None:
        self._room -= size
        self._written += max(size, 0)

    async def _commit(self) -> None:
        self._has_commits.clear()
        commits, self._commits = self._commits, []
        payloads = [payload for pieces, _ in commits for payload in pieces]
        written: list[tuple[int, int]] = []
        failure = None
        try:
            await asyncio.to_thread(self._write, payloads, lambda count, size: written.append((count, size)))
        except OSError as error:
            failure = f"cannot be written: {error.strerror}"
        self._reserved -= size_of(payloads)
        self._charge(sum(size for _, size in written))
        self._note_sealed()
        stored = sum(count for count, _ in written)
        for pieces, synced in commits:
            stored -= len(pieces)
            if synced.done():
                continue
            if failure and stored < 0:
                synced.set_exception(self._refusal(failure))
            else:
                synced.set_result(None)

    def _write(self, payloads: list[Payload], on_synced: Callable[[int, int], None]) -> None:
        start = 0
        while start < len(payloads):
            if self._open_bytes + payloads[start].size > _SEGMENT_BYTES:
                self._seal()
            end, size = start + 1, payloads[start].size
            while end < len(payloads) and self._open_bytes + size + payloads[end].size <= _SEGMENT_BYTES:
                size += payloads[end].size
                end += 1
            content = b"".join(map(records.encode, payloads[start:end]))
            self._append(content)
            self._open_bytes += size
            self._open_items += sum(payload.items for payload in payloads[start:end])
            on_synced(end - start, len(content))
            start = end

    def _append(self, content: bytes) -> None:
        if self._open:
            try:
                self._open.append(content)
                return
            except FileNotFoundError:
                log.error("%s: the queue's files were removed, and what they held is lost", self.name)
                self._seal()
            except OSError:
                self._seal()  # The next request gets a new file, in case the fault is in this one.
                raise
        self._open = Segment.create(self.folder, QUEUED, content)
        self._opened_at = time.monotonic()

    def _seal(self) -> None:
        if self._open:
            self._open.seal(QUEUED, self._open_items)
            self._open.release()
            self._sealed.append(self._open.path)
        self._open, self._open_bytes, self._open_items = None, 0, 0

    def _note_sealed(self) -> None:
        self._found += self._sealed
        self._sealed.clear()

    def _replace(
        self, segment: Segment, kept: list[Payload], dead_letters: dict[State, list[Payload]], damaged: bytes
    ) -> tuple[Segment | None, int]:
        parts: list[Segment] = []
        try:
            if damaged:
                parts.append(segments.write_unreadable(self.folder, "damaged", damaged))
            for state, payloads in (dead_letters | {QUEUED: kept} if kept else dead_letters).items():
                parts.append(segments.write_records(self.folder, state, payloads, segment.created_ns))
            segment.delete()
        except OSError:
            for part in parts:
                part.discard()
            raise
        added = sum(part.size for part in parts) - segment.size
        successor = parts.pop() if kept else None
        for part in parts:
            part.release()
        return successor, added

    async def _keep_scanning(self) -> None:
        """Finds the files of other workers and of `queue retry`, and the room that others used or freed."""
        while True:
            await asyncio.sleep(_SCAN_INTERVAL + self._file_count / 500)
            async with self._writing:
                written = self._written
                try:
                    found = await asyncio.to_thread(self._scan)
                except OSError as error:
                    log.error("%s: cannot read the queue's folder: %s", self.name, error.strerror)
                else:
                    self._note_scan(found, self._written - written)

    def _scan(self) -> list[segments.Entry]:
        make_private_folder(self.folder)
        return segments.entries(self.folder)

    def _note_scan(self, found: list[segments.Entry], written_meanwhile: int) -> None:
        used = sum(entry.size for entry in found)
        self._room = (self._capacity - used) // self._workers - written_meanwhile
        own = self._open and self._open.path
        queued = [entry.path for entry in found if entry.state == QUEUED and entry.path != own]
        self._file_count = len(queued)
        if queued:
            self._found += queued
            self.changed.set()


def size_of(payloads: list[Payload]) -> int:
    return sum(len(payload.data) for payload in payloads)
