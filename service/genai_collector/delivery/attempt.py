"""One try at delivering a stored file, which halves what the destination refuses to find the culprits."""

import time
from collections import deque
from dataclasses import dataclass, field

from ..exporters.base import Verdict
from ..otlp import mend, split
from ..otlp.batch import Payload
from .link import Link
from .store import State

# Requests that one attempt may spend on halving. Pieces that are still refused after that are set aside whole.
MAX_HALVINGS = 128
# Failures while other data passes: after this many, data is halved; after that many, one item is set aside.
_SUSPECT_STRIKES = 2
_CULPRIT_STRIKES = 6
_SUCCESSES_PER_MISHAP = 5
# With nothing else to compare with, an ambiguous error is halved after this many tries.
_LONE_TRIES = 2
# Parsers stop at 100 nested messages.
_PARSEABLE_DEPTH = 96
_FINAL: dict[Verdict, State] = {Verdict.BAD_DATA: "rejected", Verdict.TOO_LARGE: "too_large"}


@dataclass
class History:
    """A file's failures so far."""

    tries: int = 0
    strikes: int = 0
    # The link's counts when it last failed.
    successes_seen: int = 0
    mishaps_seen: int = 0

    @property
    def is_suspect(self) -> bool:
        return self.strikes > 0

    def others_passed(self, link: Link) -> bool:
        """A destination that throttles or fails at random lets some data pass too, so nearly all must have."""
        successes, mishaps = link.successes - self.successes_seen, link.mishaps - self.mishaps_seen
        return self.tries > 0 and successes > _SUCCESSES_PER_MISHAP * mishaps


@dataclass
class Attempt:
    link: Link
    history: History
    kept: list[Payload] = field(default_factory=list)
    aside: dict[State, list[Payload]] = field(default_factory=dict)
    delivered_any: bool = False
    _halvings: int = 0

    async def run(self, payloads: list[Payload]) -> None:
        link, history = self.link, self.history
        others_passed = history.others_passed(link)
        pending = deque(await link.pack(payloads))
        while pending:
            piece = pending.popleft()
            verdict = await self._send(piece, others_passed or history.is_suspect)
            if verdict is Verdict.ACCEPTED:
                continue
            if verdict in _FINAL:
                pending += self._narrow(piece, verdict)
                continue
            history.strikes += others_passed
            others_passed = False
            if self._may_be_poisoned(verdict):
                await self._isolate(piece)
            else:
                self.kept.append(piece)
            if link.failures:
                self.kept += pending
                break
        history.tries += 1
        history.successes_seen, history.mishaps_seen = link.successes, link.mishaps

    async def _send(self, piece: Payload, suspect: bool) -> Verdict:
        verdict = await self.link.send(piece, suspect=suspect)
        self.delivered_any |= verdict is Verdict.ACCEPTED
        return verdict

    def _narrow(self, piece: Payload, verdict: Verdict) -> list[Payload]:
        """What to send in place of a piece that the destination will never take."""
        signal = self.link.signal
        # Halving by size always ends, and each step is remembered, so it needs no bound.
        halves = split.halve(signal, piece) if verdict is Verdict.TOO_LARGE else self._halve(piece)
        if len(halves) > 1:
            # Each on its own, or they could be joined again.
            return [part for half in halves for part in split.pack(signal, [half], self.link.max_bytes)]
        if verdict is Verdict.BAD_DATA and (folded := self._folded(piece)):
            return [folded]
        self.aside.setdefault(_FINAL[verdict], []).append(piece)
        return []

    def _folded(self, piece: Payload) -> Payload | None:
        """The piece without the nesting that a destination's parser may have refused, if it has any."""
        if mend.parses(self.link.signal.request.DESCRIPTOR, piece.data):
            return None
        data = mend.fold_deep_values(self.link.signal, piece.data, _PARSEABLE_DEPTH)
        return Payload(data, piece.items) if data != piece.data else None

    def _halve(self, piece: Payload) -> list[Payload]:
        self._halvings += 1
        return split.halve(self.link.signal, piece) if self._halvings <= MAX_HALVINGS else [piece]

    def _may_be_poisoned(self, verdict: Verdict) -> bool:
        history = self.history
        return history.strikes >= _SUSPECT_STRIKES or (
            verdict is Verdict.ERROR and history.tries >= _LONE_TRIES
        )

    async def _isolate(self, piece: Payload) -> None:
        """Halve for as long as some half passes, since that shows that the destination works."""
        link, history = self.link, self.history
        failing = [piece]
        # A few levels may pass nothing, so that several culprits together do not look like an outage.
        fruitless_levels = 0
        while failing and fruitless_levels < 3 and link.requested_until <= time.monotonic():
            successes, failed = link.successes, []
            for parent in failing:
                halves = self._halve(parent)
                if len(halves) > 1:
                    failed += [
                        half for half in halves if await self._send(half, True) is not Verdict.ACCEPTED
                    ]
                elif history.strikes < _CULPRIT_STRIKES:
                    self.kept.append(parent)
                elif folded := self._folded(parent):
                    self.kept.append(folded)
                else:
                    self.aside.setdefault("failing", []).append(parent)
            if link.successes == successes:
                fruitless_levels += 1
            else:
                fruitless_levels, history.strikes = 0, max(history.strikes, _SUSPECT_STRIKES)
            failing = failed
        self.kept += failing
