"""Limits on how much is kept a second. They are notes in the spool, so that workers share them."""

from struct import Struct

from ...storage.spool import Spool

_LEVEL_AND_TIME = Struct("<dd")
# No trace has this id.
_KEY = b"rates"


class TokenBucket:
    def __init__(self, spool: Spool, name: str, per_second: float, burst: float) -> None:
        self._spool, self._name, self._per_second, self._burst = spool, name.encode(), per_second, burst

    def take(self, amount: int) -> bool:
        spool = self._spool
        note = spool.note(_KEY, self._name)
        level, then = _LEVEL_AND_TIME.unpack(note) if note else (self._burst, spool.now)
        level = min(self._burst, level + max(spool.now - then, 0) * self._per_second)
        if amount <= level:
            spool.set_note(_KEY, self._name, _LEVEL_AND_TIME.pack(level - amount, spool.now))
        return bool(amount <= level)
