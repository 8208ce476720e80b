"""The queue's files: `DATA_DIR/queue/<exporter>/<signal>/<created>-<token>[-<items>].<state>.v1`.

The files are the only state. Each is appended to by one process, sent, and then deleted, which needs no
free space and leaves nothing behind. Whoever writes or sends a file holds a lock on it, and a lock ends with
its process. So workers and the `queue` commands share a folder without talking to each other.
"""

import fcntl
import os
import re
import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple, Self
from urllib.parse import quote, unquote

from ..otlp.batch import Payload
from ..otlp.signals import SIGNALS, Signal
from . import records
from .files import append_synced, make_private_folder, open_private, sync_path

State = Literal["queued", "rejected", "too_large", "failing", "damaged", "undecodable"]
# Set aside as records, so they can be sent again. The other two states hold bytes that we could not read.
RETRYABLE_STATES = ("rejected", "too_large", "failing")
QUEUED: State = "queued"

# The folder, in an exporter's own, of its queues for data with passed headers.
TENANTS = "tenants"
_NAME = re.compile(rf"(\d+)-[0-9a-f]+(?:-(\d+))?\.([a-z_]+)\.v{records.FORMAT_VERSION}")


class Entry(NamedTuple):
    path: Path
    # `unknown` for a file that this release did not write. It is left alone.
    state: str
    size: int
    created_ns: int
    # None while the file is being written, or if its writer died.
    named_items: int | None

    def items(self) -> int:
        if self.named_items is not None:
            return self.named_items
        with suppress(OSError), self.open() as file:
            return sum(records.item_counts(file))
        return 0

    def open(self) -> BinaryIO:
        """Finds the file also if it was sealed since it was listed. Raises FileNotFoundError if it is gone."""
        try:
            return self.path.open("rb")
        except FileNotFoundError:
            return next(self.path.parent.glob(f"{self.created_ns}-*.{self.state}.*"), self.path).open("rb")


def folder_of(data_dir: Path, owner: str, signal: Signal) -> Path:
    return data_dir / "queue" / quote(owner, safe="") / signal.name


def folders(data_dir: Path) -> Iterator[tuple[str, Signal, Path]]:
    """Every queue in a data folder, with the component that owns it."""
    for owner in sorted(data_dir.glob("queue/*")):
        for folder in (*sorted(owner.glob("*")), *sorted(owner.glob(f"{TENANTS}/*/*"))):
            if folder.name in SIGNALS and folder.is_dir():
                yield unquote(owner.name), SIGNALS[folder.name], folder


def entries(folder: Path) -> list[Entry]:
    """Oldest first."""
    found = []
    try:
        pending = set(os.listdir(folder))
    except FileNotFoundError:  # A tenant's folder goes when it is empty.
        return []
    seen = pending.copy()
    while pending:
        path = folder / pending.pop()
        name = _NAME.fullmatch(path.name)
        try:
            size = path.stat().st_size
        except FileNotFoundError:
            if name and not name[2]:  # Sealed just now, under a new name.
                renamed = {each.name for each in folder.glob(f"{name[1]}-*")} - seen
                pending, seen = pending | renamed, seen | renamed
            continue
        if name:
            found.append(Entry(path, name[3], size, int(name[1]), int(name[2]) if name[2] else None))
        else:
            found.append(Entry(path, "unknown", size, 0, 0))
    return sorted(found, key=lambda entry: entry.created_ns)


class Segment:
    """One file, locked by this process until `release` or `delete`."""

    def __init__(self, path: Path, descriptor: int) -> None:
        self.path = path
        self._descriptor = descriptor
        self.created_ns = int(path.name.partition("-")[0])
        self.size = os.fstat(descriptor).st_size

    @classmethod
    def create(cls, folder: Path, state: State, content: bytes, created_ns: int | None = None) -> Self:
        """A new file with `content` synced in it."""
        make_private_folder(folder)
        while True:
            path = folder / _file_name(created_ns or time.time_ns(), None, state)
            descriptor = open_private(path, os.O_RDWR | os.O_EXCL | os.O_APPEND)
            # Another worker can take the file while it is still empty, and delete it.
            if segment := cls._locked(path, descriptor):
                break
        try:
            segment.append(content)
            sync_path(folder)
        except OSError:
            segment.discard()
            raise
        return segment

    @classmethod
    def claim(cls, path: Path) -> Self | None:
        """None if the file is gone, or someone else has it."""
        try:
            return cls._locked(path, os.open(path, os.O_RDONLY))
        except FileNotFoundError:
            return None

    @classmethod
    def _locked(cls, path: Path, descriptor: int) -> Self | None:
        with suppress(BlockingIOError, FileNotFoundError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                return cls(path, descriptor)
        os.close(descriptor)
        return None

    def append(self, content: bytes) -> None:
        """Raises FileNotFoundError if the file is no longer where a reader would look."""
        append_synced(self._descriptor, content)
        self.path.stat()
        self.size += len(content)

    def read(self) -> bytes:
        return self.path.read_bytes()

    def rename(self, state: State, items: int | None, folder: Path | None = None) -> None:
        self.path = self.path.rename((folder or self.path.parent) / _file_name(self.created_ns, items, state))

    def seal(self, state: State, items: int) -> None:
        """Put the count in the name, which spares later readers a pass over the file."""
        with suppress(OSError):
            self.rename(state, items)

    def release(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
            self._descriptor = -1

    def delete(self) -> None:
        """After an OSError, the file is still claimed."""
        self.path.unlink(missing_ok=True)
        self.release()

    def discard(self) -> None:
        """Delete a file that nobody relies on, if the disk allows."""
        with suppress(OSError):
            self.delete()
        self.release()


def write_records(
    folder: Path, state: State, payloads: Iterable[Payload], created_ns: int | None = None
) -> Segment:
    payloads = list(payloads)
    segment = Segment.create(folder, state, b"".join(map(records.encode, payloads)), created_ns)
    segment.seal(state, sum(payload.items for payload in payloads))
    return segment


def write_unreadable(folder: Path, state: State, content: bytes) -> Segment:
    segment = Segment.create(folder, state, content)
    segment.seal(state, 0)
    return segment


def _file_name(created_ns: int, items: int | None, state: State) -> str:
    count = "" if items is None else f"-{items}"
    return f"{created_ns}-{secrets.token_hex(4)}{count}.{state}.v{records.FORMAT_VERSION}"
