"""Fits a list of messages, parts or tool definitions in a number of bytes."""

from collections.abc import Callable
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw

from ...genai.parts import LABELS, MEDIA_FIELDS
from . import turns
from .cuts import Cuts
from .shrink import SIGNATURES, fair_share, shrink, size

# Earlier turns go before any text is cut below this,
READABLE = 256
# and anything else goes before a text is cut below this.
_RECOGNIZABLE = 24

# These are shortened only if they are longer than `READABLE`.
_LABELS = LABELS | {"tool_call_id"}
# These are never shortened. They go when even the latest step cannot fit with them.
_WHOLE = SIGNATURES | MEDIA_FIELDS | {"response_id", "model"}


class _Plain(msgspec.Struct, forbid_unknown_fields=True):
    """The usual message, which opens in one pass."""

    role: Raw
    parts: list[dict[str, Raw]]


_open_plain = msgspec.json.Decoder(list[_Plain]).decode
_open_objects = msgspec.json.Decoder(list[dict[str, Raw]]).decode

# A text or payload that can be shortened: its size, and where it is.
type Slot = tuple[int, dict[str, Any], str]
_size_of = itemgetter(0)


class _Draft(NamedTuple):
    messages: list[Any]
    # By message.
    slots: list[list[Slot]]

    def without(self, units: list[turns.Unit], budget: int, floor: int) -> _Draft | None:
        """Drop units in order until the rest fits with its texts cut to `floor`. None if it never does."""
        costs = []
        for message, slots in zip(self.messages, self.slots, strict=True):
            cost = size(message) + 1
            for each, _, _ in slots:
                if each > floor:
                    cost -= each - floor
            costs.append(cost)
        excess, dropped = 1 + sum(costs) - budget, 0
        while excess > 0 and dropped < len(units):
            excess -= sum(map(costs.__getitem__, units[dropped]))
            dropped += 1
        return self.apart_from(units[:dropped]) if excess <= 0 else None

    def apart_from(self, units: list[turns.Unit]) -> _Draft:
        gone = set(chain.from_iterable(units))
        kept = [index for index in range(len(self.messages)) if index not in gone]
        return _Draft([self.messages[index] for index in kept], [self.slots[index] for index in kept])

    def plan(self, budget: int) -> tuple[list[Slot], int, int]:
        """The slots, largest first; the size to cut them to; and the bytes to save."""
        slots = sorted(chain.from_iterable(self.slots), key=_size_of, reverse=True)
        sizes, excess = list(map(_size_of, slots)), size(self.messages) - budget
        return slots, fair_share(sizes, sum(sizes) - excess), excess


def fit_text(text: bytes, budget: int, cuts: Cuts) -> list[Any] | None:
    """Like `fit`, without parsing any text or payload. None unless `text` is a strict list of objects."""
    try:
        messages = _opened(text)
    except ValueError:
        return None
    return _fit(_drafted(messages, [message.get("parts", []) for message in messages], len), budget, cuts)


def _opened(text: bytes) -> list[Any]:
    try:
        return list(map(msgspec.structs.asdict, _open_plain(text)))
    except msgspec.ValidationError:
        messages: list[Any] = _open_objects(text)
    for message in messages:
        if "parts" in message:
            message["parts"] = _open_objects(message["parts"])
    return messages


def fit(messages: list[Any], budget: int, cuts: Cuts) -> list[Any]:
    """`messages` is a list of objects, and is not edited."""
    return _fit(_draft_of(list(map(_copy, messages))), budget, cuts)


def _fit(draft: _Draft, budget: int, cuts: Cuts) -> list[Any]:
    slots, cap, excess = draft.plan(budget)
    if cap < READABLE and excess > 0:
        before, draft = len(draft.messages), _thinned(draft, budget)
        cuts.messages += before - len(draft.messages)
        slots, cap, excess = draft.plan(budget)
    # A payload loses whole rows, which often saves enough to spare the shorter slots.
    for each, holder, key in slots:
        if excess <= 0:
            break
        holder[key] = shorter = shrink(holder[key], max(cap, each - excess))
        excess -= each - size(shorter)
        cuts.texts += 1
    return draft.messages


def _thinned(draft: _Draft, budget: int) -> _Draft:
    """Each step is taken only if the one before was not enough."""
    earlier_turns = turns.rank(draft.messages).earlier_turns
    if enough := draft.without(earlier_turns, budget, READABLE):
        return enough
    draft = draft.apart_from(earlier_turns)
    earlier_steps = turns.rank(draft.messages).earlier_steps
    if enough := draft.without(earlier_steps, budget, _RECOGNIZABLE):
        return enough
    bare = [_copy(message, bare=True) for message in draft.apart_from(earlier_steps).messages]
    for messages in chain([bare], turns.with_fewer_parts(bare)):
        draft = _draft_of(messages)
        if enough := draft.without([], budget, _RECOGNIZABLE):
            return enough
    everything = list(chain.from_iterable(turns.rank(draft.messages)))
    return draft.without(everything, budget, _RECOGNIZABLE) or _Draft([], [])


def are_objects(values: Any) -> bool:
    return type(values) is list and set(map(type, values)) == {dict}


def _parts(message: dict[str, Any]) -> list[dict[str, Any]]:
    """Parts of any other shape are shortened as one payload."""
    return message["parts"] if are_objects(message.get("parts")) else []


def _copy(message: dict[str, Any], bare: bool = False) -> dict[str, Any]:
    copy = {
        key: member
        for key, member in message.items()
        if not (bare and key in _WHOLE and (key in SIGNATURES or size(member) > READABLE))
    }
    if parts := _parts(message):
        copy["parts"] = [_copy(part, bare) for part in parts]
    return copy


def _drafted(messages: list[Any], parts: list[list[Any]], measure: Callable[[Any], int]) -> _Draft:
    slots: list[list[Slot]] = []
    for message, its_parts in zip(messages, parts, strict=True):
        slots.append(found := [])
        for holder in (message, *its_parts):
            for key, member in holder.items():
                if member is not its_parts and key not in _WHOLE:
                    each = measure(member)
                    if each > (READABLE if key in _LABELS else _RECOGNIZABLE):
                        found.append((each, holder, key))
    return _Draft(messages, slots)


def _draft_of(messages: list[Any]) -> _Draft:
    return _drafted(messages, list(map(_parts, messages)), size)
