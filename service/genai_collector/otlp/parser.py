"""Parses a batch's records so that neighbours share one protobuf arena.

A message that is parsed alone has an arena of several blocks. After every 10,000 blocks that it frees, protobuf calls
`malloc_trim`, and the buffers of the next requests have to be faulted in again.
"""

from typing import Any

from .signals import Signal
from .views_pb2 import Records

# An arena is freed with the last of its records, so it holds only this much of them, or a single larger one.
_ARENA_BYTES = 256 << 10


class RecordParser:
    __slots__ = ("_add", "_room", "_signal")

    def __init__(self, signal: Signal) -> None:
        self._signal = signal
        self._room = -1

    def parse(self, encoded: bytes) -> Any:
        self._room -= len(encoded)
        if self._room < 0:
            self._room = _ARENA_BYTES - len(encoded)
            self._add = getattr(Records(), self._signal.name).add
        message = self._add()
        message.MergeFromString(encoded)
        return message
