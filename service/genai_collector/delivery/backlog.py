"""The queue's files as the sender knows them, and which of them are in memory. No I/O."""

from collections.abc import Collection, Hashable
from random import Random

from .bisector import Bisector, Measured

# One more file is claimed while less than this is held.
_MAX_CLAIMED_BYTES = 16 << 20
_MAX_RESTING_BYTES = 8 << 20
_MAX_RESTING_FILES = 64


class Backlog[Name: Hashable, Data: Measured]:
    def __init__(self) -> None:
        # Being sent, so locked against other workers and the `queue` commands.
        self.claimed: dict[Name, Bisector[Data]] = {}
        # Unlocked until their next turn. A sealed file never changes, so what is in memory stays true.
        self.resting: dict[Name, Bisector[Data]] = {}
        # On disk only. Files that found no room to rest are bisected anew, after the untried ones.
        self._untried: dict[Name, None] = {}
        self._tried: dict[Name, None] = {}
        self._failed_alone: dict[Name, None] = {}

    def __len__(self) -> int:
        return sum(map(len, self._places()))

    def __contains__(self, name: Name) -> bool:
        return any(name in files for files in self._places())

    @property
    def has_unread(self) -> bool:
        return bool(self._untried or self._tried)

    @property
    def has_untried(self) -> bool:
        return bool(self._untried)

    @property
    def has_ready(self) -> bool:
        """Whether data waits that has not failed alone."""
        return self.has_unread or any(file.ready for file in self._in_memory())

    @property
    def has_only_suspects(self) -> bool:
        return not self.has_unread and all(file.has_only_suspects for file in self._in_memory())

    @property
    def can_claim(self) -> bool:
        return sum(file.size for file in self.claimed.values()) < _MAX_CLAIMED_BYTES

    def add(self, name: Name) -> None:
        if name not in self:
            self._untried[name] = None

    def remove(self, name: Name) -> None:
        for files in self._places():
            files.pop(name, None)

    def next_on_disk(self) -> Name | None:
        failed_alone = self._failed_alone if _fit(self._in_memory(), 0.5) else {}
        return next(iter(self._untried or self._tried or failed_alone), None)

    def any_to_probe(self, due: list[Name], random: Random) -> Name | None:
        """New data first, since it may pass where old data does not. Items that failed alone get a turn in five."""
        if self._untried:
            return next(reversed(self._untried))
        likely = [*(name for name in due if self.resting[name].ready), *self._tried]
        names = likely if likely and random.random() < 0.8 else [*due, *self._tried, *self._failed_alone]
        return random.choice(names) if names else None

    def claim(self, name: Name, file: Bisector[Data]) -> None:
        self.remove(name)
        self.claimed[name] = file

    def release(self, name: Name) -> None:
        self.resting[name] = self.claimed.pop(name)
        # One file may be of any size, or a large item's failures would never be remembered.
        while len(self.resting) > 1 and not _fit(self.resting.values()):
            name = min(self.resting, key=lambda name: self.resting[name].lone_failures)
            (self._tried if self.resting.pop(name).ready else self._failed_alone)[name] = None

    def _in_memory(self) -> Collection[Bisector[Data]]:
        return (*self.claimed.values(), *self.resting.values())

    def _places(self) -> tuple[dict[Name, Bisector[Data]] | dict[Name, None], ...]:
        return self.claimed, self.resting, self._untried, self._tried, self._failed_alone


def _fit[Data: Measured](files: Collection[Bisector[Data]], share: float = 1) -> bool:
    """Whether the files fit in this share of the room for resting."""
    size = sum(file.size for file in files)
    return size <= share * _MAX_RESTING_BYTES and len(files) <= share * _MAX_RESTING_FILES
