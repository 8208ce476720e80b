"""Limits on how much is kept a second. They are notes in the spool, so that workers share them."""

from struct import Struct
from typing import NamedTuple

from ...storage.spool import notes
from ...storage.spool.work import Work

_LEVEL_AND_TIME = Struct("<dd")
# No trace has this id.
_KEY = b"rates"


class TokenBucket(NamedTuple):
    name: str
    per_second: float
    burst: float

    def take(self, work: Work, amount: int) -> bool:
        note = notes.get(work, _KEY, self.name.encode())
        level, then = _LEVEL_AND_TIME.unpack(note) if note else (self.burst, work.now)
        level = min(self.burst, level + max(work.now - then, 0) * self.per_second)
        if amount <= level:
            notes.put(work, _KEY, self.name.encode(), _LEVEL_AND_TIME.pack(level - amount, work.now))
        return bool(amount <= level)
