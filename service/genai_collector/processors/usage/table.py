"""A fixed-size table of recent records that the workers share through a file.

    table  = bucket * 2**15
    bucket = the slot written last (1 byte, padded to 8), 16 keys of 8 bytes, 16 records

A key is a hash, and picks its bucket. A full bucket forgets its oldest record.
"""

import fcntl
import logging
import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from struct import Struct
from typing import Any

from stringzilla import hash as hash64

log = logging.getLogger(__name__)

_BUCKETS = 1 << 15
_SLOTS = 16
_KEY_BYTES = 8
_KEYS_END = _KEY_BYTES * (1 + _SLOTS)


class Table:
    """With no `path`, the table belongs to this process."""

    def __init__(self, record: Struct, path: Path | None) -> None:
        self._record = record
        self._bucket_bytes = _KEYS_END + _SLOTS * record.size
        size = _BUCKETS * self._bucket_bytes
        self._file: int | None = None
        if path is not None:
            try:
                self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
                with self.locked():
                    _fill(self._file, size)
                self._memory = mmap.mmap(self._file, size)
                return
            except OSError as error:
                log.warning("cannot use %s (%s): two workers may both count a call", path, error.strerror)
                self._file = None
        self._memory = mmap.mmap(-1, size)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other processes out. The system releases the lock of one that dies."""
        if self._file is None:
            yield
            return
        fcntl.lockf(self._file, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.lockf(self._file, fcntl.LOCK_UN)

    def get(self, name: bytes) -> tuple[Any, ...] | None:
        return self.swap(name, None)

    def swap(self, name: bytes, record: bytes | None) -> tuple[Any, ...] | None:
        """Store `record`, if there is one, and return the fields that `name` had before."""
        memory, size = self._memory, self._record.size
        number: int = hash64(name)
        key, bucket = number.to_bytes(_KEY_BYTES), number % _BUCKETS * self._bucket_bytes
        found = memory.find(key, bucket + _KEY_BYTES, bucket + _KEYS_END)
        if found < 0:
            if record is None:
                return None
            memory[bucket] = slot = memory[bucket] % _SLOTS + 1
            memory[bucket + slot * _KEY_BYTES : bucket + (slot + 1) * _KEY_BYTES] = key
        else:
            slot = (found - bucket) // _KEY_BYTES
        place = bucket + _KEYS_END + (slot - 1) * size
        before = None if found < 0 else self._record.unpack_from(memory, place)
        if record is not None:
            memory[place : place + size] = record
        return before


def _fill(file: int, size: int) -> None:
    """Claim the space now: with a sparse file, a full disk would kill the process on a later write."""
    end = os.lseek(file, 0, os.SEEK_END)
    try:
        while end < size:
            end += os.write(file, bytes(min(size - end, 1 << 20)))
    except OSError:
        os.ftruncate(file, 0)  # The queue needs the space more.
        raise
