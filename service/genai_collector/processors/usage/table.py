"""A fixed-size table of recent records that the workers share through a file.

    table  = the latest serial number (4 bytes), 2**15 buckets, a ring of 2**17 entries
    bucket = the slot written last (1 byte, padded to 8), 16 keys of 8 bytes, their 16 serial numbers
    entry  = its serial number, a record

A key is the hash of a name, and picks its bucket. A full bucket forgets its oldest key, and the ring its oldest
record. Records are kept out of the buckets so that few pages are touched at random.
"""

import fcntl
import logging
import mmap
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from struct import Struct
from typing import Any

from ...util.search import hash64

log = logging.getLogger(__name__)

_BUCKETS = 1 << 15
_SLOTS = 16
_KEY_BYTES = 8
_KEYS_END = _KEY_BYTES * (1 + _SLOTS)
_SERIAL = Struct("<I")
_BUCKET_BYTES = _KEYS_END + _SLOTS * _SERIAL.size
_ENTRIES = 1 << 17


class Table:
    """With no `path`, the table belongs to this process."""

    def __init__(self, record: Struct, path: Path | None) -> None:
        self._record = record
        self._thread_lock = threading.Lock()
        self._entry_bytes = _SERIAL.size + record.size
        self._ring = _SERIAL.size + _BUCKETS * _BUCKET_BYTES
        size = self._ring + _ENTRIES * self._entry_bytes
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
        """Keeps other threads and processes out. The system releases the lock of a process that dies."""
        with self._thread_lock:
            if self._file is None:
                yield
                return
            fcntl.lockf(self._file, fcntl.LOCK_EX)
            try:
                yield
            finally:
                fcntl.lockf(self._file, fcntl.LOCK_UN)

    def add(self, record: bytes) -> int:
        """Store a record, and return its serial number for `swap`."""
        memory = self._memory
        serial: int = (_SERIAL.unpack_from(memory)[0] + 1) & 0xFFFF_FFFF
        memory[: _SERIAL.size] = stamp = _SERIAL.pack(serial)
        place = self._ring + serial % _ENTRIES * self._entry_bytes
        memory[place : place + self._entry_bytes] = stamp + record
        return serial

    def get(self, name: bytes) -> tuple[Any, ...] | None:
        """The fields of the record that `name` points to."""
        return self.swap(name, None)

    def swap(self, name: bytes, serial: int | None) -> tuple[Any, ...] | None:
        """`get`, and then point `name` to `serial`."""
        memory = self._memory
        number: int = hash64(name)
        key, bucket = number.to_bytes(_KEY_BYTES), _SERIAL.size + number % _BUCKETS * _BUCKET_BYTES
        found = memory.find(key, bucket + _KEY_BYTES, bucket + _KEYS_END)
        if found >= 0:
            slot = (found - bucket) // _KEY_BYTES
        elif serial is None:
            return None
        else:
            memory[bucket] = slot = memory[bucket] % _SLOTS + 1
            memory[bucket + slot * _KEY_BYTES : bucket + (slot + 1) * _KEY_BYTES] = key
        pointer = bucket + _KEYS_END + (slot - 1) * _SERIAL.size
        before = None if found < 0 else self._read(_SERIAL.unpack_from(memory, pointer)[0])
        if serial is not None:
            _SERIAL.pack_into(memory, pointer, serial)
        return before

    def _read(self, serial: int) -> tuple[Any, ...] | None:
        place = self._ring + serial % _ENTRIES * self._entry_bytes
        is_current = _SERIAL.unpack_from(self._memory, place)[0] == serial
        return self._record.unpack_from(self._memory, place + _SERIAL.size) if is_current else None


def _fill(file: int, size: int) -> None:
    """Claim the space now: with a sparse file, a full disk would kill the process on a later write."""
    end = os.lseek(file, 0, os.SEEK_END)
    try:
        while end < size:
            end += os.write(file, bytes(min(size - end, 1 << 20)))
    except OSError:
        os.ftruncate(file, 0)  # The queue needs the space more.
        raise
