"""A queue for each set of passed headers. It is an ordinary queue, beside a file that holds the headers."""

import fcntl
import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from . import segments
from .files import make_private_folder, open_private, sync_path

_HEADERS = "headers.json"


def folder_of(own_queue: Path, headers: Mapping[str, str]) -> Path:
    """`own_queue` is the folder of the exporter's data that has no such headers."""
    digest = hashlib.sha256(msgspec.json.encode(headers, order="sorted")).hexdigest()[:32]
    return own_queue.parent / segments.TENANTS / f"{own_queue.name}-{digest}" / own_queue.name


def stored_beside(own_queue: Path) -> list[tuple[dict[str, str], bool]]:
    """The headers of each tenant that has a folder, and whether it has data to send."""
    found = []
    for folder in own_queue.parent.glob(f"{segments.TENANTS}/*/{own_queue.name}"):
        with suppress(OSError, msgspec.DecodeError):
            headers = msgspec.json.decode((folder.parent / _HEADERS).read_bytes(), type=dict[str, str])
            states = {entry.state for entry in segments.entries(folder)}
            if segments.QUEUED in states or not states:
                found.append((headers, bool(states)))
    return found


class HeadersFile:
    """While it is open, no other worker removes it. The headers may be credentials, so it goes with the last data."""

    def __init__(self, queue: Path, headers: Mapping[str, str]) -> None:
        self._queue, self._path = queue, queue.parent / _HEADERS
        while True:
            with suppress(FileNotFoundError):  # Another worker is removing the folder.
                make_private_folder(queue.parent)
                self._descriptor = open_private(self._path, os.O_RDWR)
                fcntl.flock(self._descriptor, fcntl.LOCK_SH)
                if os.fstat(self._descriptor).st_nlink:
                    break
                os.close(self._descriptor)
        try:
            # Every worker writes the same bytes to the same place.
            os.pwrite(self._descriptor, msgspec.json.encode(headers, order="sorted"), 0)
            os.fsync(self._descriptor)
            sync_path(queue.parent)
        except OSError:
            os.close(self._descriptor)
            raise

    def close(self) -> None:
        with suppress(OSError):
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._queue.rmdir()  # Fails unless it is empty.
            self._path.unlink()
            self._queue.parent.rmdir()
        os.close(self._descriptor)
