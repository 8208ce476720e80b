"""One exporter's queue for one signal: bounded, with group commits off the event loop."""

import asyncio
import logging
import os
import time
from collections.abc import Callable
from pathlib import Path

from ..files import make_private_folder
from ..otlp.batch import Payload
from . import records, store
from .store import QUEUED, Segment, State

log = logging.getLogger(__name__)

# A file is sent as one request, so this is how far small requests are merged.
_SEGMENT_BYTES = 2 << 20
_SCAN_INTERVAL = 1.0
# Left free on the disk, so that a file can still be rewritten without its culprits.
_SPARE_DISK = 64 << 10


class Refused(Exception):
    """The data could be neither delivered nor stored, and the sender should try again."""


class Queue:
    def __init__(self, name: str, folder: Path, capacity: int, sharers: int) -> None:
        """`sharers` processes fill the folder, each taking its part of the room that is left."""
        self.name = name
        self.folder = folder
        # Set whenever there may be something new to claim.
        self.changed = asyncio.Event()
        self._capacity = capacity
        self._sharers = sharers
        self._room = self._written = self._reserved = 0
        # Files that are ready to send, in order.
        self._waiting: dict[Path, None] = {}
        # Files that are claimed, or that are resting after a failure.
        self._taken: set[Path] = set()
        self._commits: list[tuple[list[Payload], asyncio.Future[None]]] = []
        self._has_commits = asyncio.Event()
        self._writing = asyncio.Lock()
        self._open: Segment | None = None
        self._open_bytes = self._open_items = 0
        self._sealed: list[Path] = []
        self._note_scan(self._scan(), 0)

    @property
    def has_backlog(self) -> bool:
        """Data that is only just being stored does not count, or steady traffic would never go direct again."""
        return bool(self._waiting)

    @property
    def has_unclaimed(self) -> bool:
        return bool(self._waiting or self._open or self._reserved)

    @property
    def is_empty(self) -> bool:
        return not self.has_unclaimed and not self._taken

    def shortage(self, size: int) -> str | None:
        """Why `size` more bytes would not fit, if they would not."""
        needed = self._reserved + size
        if needed > self._room:
            return "is full"
        try:
            disk = os.statvfs(self.folder)
        except OSError:
            return "cannot be written"
        return "has no disk space left" if needed + _SPARE_DISK > disk.f_bavail * disk.f_frsize else None

    def refusal(self, shortage: str) -> Refused:
        log.warning("%s: the queue %s, so senders are asked to retry", self.name, shortage)
        return Refused(f"the queue of {self.name} {shortage}")

    def append(self, payloads: list[Payload]) -> asyncio.Future[None]:
        """Take room at once, or raise `Refused`. The future ends when the data is synced, or with `Refused`."""
        self._reserve(payloads)
        synced = asyncio.get_running_loop().create_future()
        self._commits.append((payloads, synced))
        self._has_commits.set()
        return synced

    async def hold(self, payloads: list[Payload]) -> Segment:
        """Store data that is being sent, in a file of its own that is already claimed."""
        self._reserve(payloads)
        try:
            segment = await asyncio.to_thread(store.write_records, self.folder, QUEUED, payloads)
        except OSError as error:
            raise self.refusal(f"cannot be written: {error.strerror}") from None
        finally:
            self._reserved -= size_of(payloads)
        self._charge(segment.size)
        self._taken.add(segment.path)
        self._waiting.pop(segment.path, None)
        return segment

    async def claim(self) -> Segment | None:
        """The next file to send. Pass it to `settle` or `put_back`."""
        # During an outage, new data gets a turn now and then: it may pass where old data does not.
        if self._open and time.time_ns() - self._open.created_ns >= 2e9 * len(self._waiting):
            async with self._writing:
                self._seal()
                self._waiting = dict.fromkeys(self._sealed) | self._waiting
                self._sealed.clear()
        while self._waiting:
            path = next(iter(self._waiting))
            del self._waiting[path]
            try:
                segment = Segment.claim(path)
            except OSError as error:
                log.error("%s: cannot open a queue file: %s", self.name, error.strerror)
                continue
            if segment:
                self._taken.add(path)
                return segment
        return None

    def put_back(self, segment: Segment, rest: float = 0) -> None:
        """Return a file to the end of the line, after `rest` seconds."""

        def requeue() -> None:
            segment.release()
            self._taken.discard(segment.path)
            self._waiting[segment.path] = None
            self.changed.set()

        if rest:
            segment.release()
            asyncio.get_running_loop().call_later(rest, requeue)
        else:
            requeue()

    async def settle(
        self, segment: Segment, kept: list[Payload], aside: dict[State, list[Payload]], damaged: bytes = b""
    ) -> Segment | None:
        """Replace a claimed file by what is left of it. Returns the claimed file that holds `kept`, if any."""
        path = segment.path
        if kept or aside or damaged:
            successor, added = await asyncio.to_thread(self._replace, segment, kept, aside, damaged)
        else:
            successor, added = None, -segment.size
            await asyncio.to_thread(segment.delete)
        self._charge(added)
        self._taken.discard(path)
        if successor:
            self._taken.add(successor.path)
            self._waiting.pop(successor.path, None)
        return successor

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._keep_scanning())
            while True:
                await self._has_commits.wait()
                async with self._writing:
                    await self._commit()
                self.changed.set()

    def _reserve(self, payloads: list[Payload]) -> None:
        size = size_of(payloads)
        if shortage := self.shortage(size):
            raise self.refusal(shortage)
        self._reserved += size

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
        self._waiting.update(dict.fromkeys(self._sealed))
        self._sealed.clear()
        stored = sum(count for count, _ in written)
        for pieces, synced in commits:
            stored -= len(pieces)
            if synced.done():
                continue
            if failure and stored < 0:
                synced.set_exception(self.refusal(failure))
            else:
                synced.set_result(None)

    def _write(self, payloads: list[Payload], on_synced: Callable[[int, int], None]) -> None:
        start = 0
        while start < len(payloads):
            if self._open_bytes + len(payloads[start].data) > _SEGMENT_BYTES:
                self._seal()
            end, size = start + 1, self._open_bytes + len(payloads[start].data)
            while end < len(payloads) and size + len(payloads[end].data) <= _SEGMENT_BYTES:
                size += len(payloads[end].data)
                end += 1
            content = b"".join(map(records.encode, payloads[start:end]))
            if self._open:
                self._open.append(content)
            else:
                self._open = Segment.create(self.folder, QUEUED, content)
            self._open_bytes = size
            self._open_items += sum(payload.items for payload in payloads[start:end])
            on_synced(end - start, len(content))
            start = end

    def _seal(self) -> None:
        if self._open:
            self._open.seal(QUEUED, self._open_items)
            self._open.release()
            self._sealed.append(self._open.path)
        self._open, self._open_bytes, self._open_items = None, 0, 0

    def _replace(
        self, segment: Segment, kept: list[Payload], aside: dict[State, list[Payload]], damaged: bytes
    ) -> tuple[Segment | None, int]:
        parts: list[Segment] = []
        try:
            if damaged:
                parts.append(store.write_unreadable(self.folder, "damaged", damaged))
            for state, payloads in (aside | {QUEUED: kept} if kept else aside).items():
                parts.append(store.write_records(self.folder, state, payloads, segment.created_ns))
        except OSError:
            # With no space for the parts the whole file stays, which can repeat data but loses none.
            for part in parts:
                part.delete()
            if kept:
                return segment, 0
            segment.rename(next(iter(aside), "damaged"), None)
            segment.release()
            return None, 0
        segment.delete()
        added = sum(part.size for part in parts) - segment.size
        successor = parts.pop() if kept else None
        for part in parts:
            part.release()
        return successor, added

    async def _keep_scanning(self) -> None:
        """Finds the files of dead workers and of `queue retry`, and the room that others used or freed."""
        while True:
            await asyncio.sleep(_SCAN_INTERVAL + len(self._waiting) / 500)
            async with self._writing:
                written = self._written
                try:
                    found = await asyncio.to_thread(self._scan)
                except OSError as error:
                    log.error("%s: cannot read the queue's folder: %s", self.name, error.strerror)
                else:
                    self._note_scan(found, self._written - written)

    def _scan(self) -> list[store.Entry]:
        make_private_folder(self.folder)
        return store.entries(self.folder)

    def _note_scan(self, found: list[store.Entry], written_meanwhile: int) -> None:
        self._room = (
            self._capacity - sum(entry.size for entry in found)
        ) // self._sharers - written_meanwhile
        own = self._open and self._open.path
        for entry in found:
            if entry.state == QUEUED and entry.path not in self._taken and entry.path != own:
                self._waiting[entry.path] = None
                self.changed.set()


def size_of(payloads: list[Payload]) -> int:
    return sum(len(payload.data) for payload in payloads)
