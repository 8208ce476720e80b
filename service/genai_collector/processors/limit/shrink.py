"""Makes any JSON value fit a number of bytes, keeping its type. Input is never edited.

Any value may be a `Raw`, JSON that is still text. It is opened a level at a time and only if it must be cut,
so what stays keeps its bytes.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import Any

import msgspec
from msgspec import Raw

from ...genai import parts
from ...util import jsontext
from ...util.jsontext import Unreadable

# Worthless unless whole.
SIGNATURES = parts.SIGNATURES | {"encrypted_content", "thoughtSignature"}

_MARK = "…".encode()
# Members are dropped from a list or an object before the others get less than this each.
_SMALLEST_SHARE = 64
# Each level is measured again, so deeper levels are emptied.
_DEEPEST = 24
_open_list = msgspec.json.Decoder(list[Raw]).decode
_open_object = msgspec.json.Decoder(dict[str, Raw]).decode
# At the end of cut text: part of an escape, or the first half of an escaped pair, or both.
_BROKEN_ESCAPE = re.compile(rb"(?:\\u[dD][89abAB]..)?(?:\\(?:u.{0,3})?)?\Z")


def size(value: Any) -> int:
    return len(value if type(value) is Raw else jsontext.dumps(value))


def parsed(value: Any) -> Any:
    return jsontext.loads(bytes(value)) if type(value) is Raw else value


def fair_share(sizes: Iterable[int], budget: int) -> int:
    """The largest cap at which the capped sizes add up to no more than `budget`."""
    ordered = sorted(sizes)
    remaining = len(ordered)
    for smallest in ordered:
        if smallest * remaining > budget:
            return budget // remaining
        budget -= smallest
        remaining -= 1
    return ordered[-1] + budget if ordered else budget


def cut_text(text: bytes, budget: int) -> bytes:
    """The start of UTF-8 text, in whole characters, and an ellipsis."""
    return text if len(text) <= budget else _whole_characters(text, budget - len(_MARK)) + _MARK


def _whole_characters(text: bytes, end: int) -> bytes:
    while end and text[end] & 0xC0 == 0x80:
        end -= 1
    return text[:end]


def shrink(value: Any, budget: int, depth: int = 0) -> Any:
    """`value`, whose JSON is longer than `budget`, cut to fit. `budget` is at least 2."""
    kind = type(value)
    measure: Callable[[Any], int] = size
    if kind is Raw:
        text = bytes(value)
        if text[0] == 0x22:
            return Raw(_shrink_string(text, budget, depth))
        value = _open_object(text) if text[0] == 0x7B else _open_list(text) if text[0] == 0x5B else None
        kind, measure = type(value), len
    if kind is dict:
        return _shrink_object(value, measure, budget, depth) if depth < _DEEPEST else {}
    if kind is list:
        return _shrink_list(value, measure, budget, depth) if depth < _DEEPEST else []
    if kind is str:
        return jsontext.loads(_shrink_string(jsontext.dumps(value), budget, depth))
    # Part of a file, or of a number, would be a wrong one.
    return b"" if kind is bytes else "…" if budget >= 5 else ""


def _shrink_string(quoted: bytes, budget: int, depth: int) -> bytes:
    if budget < 5:
        return b'""'
    if quoted[1] in b"{[" and depth < _DEEPEST:
        try:
            return _shrink_encoded(jsontext.loads(jsontext.loads(quoted)), budget, depth)
        except Unreadable:
            pass
    kept = _whole_characters(quoted, budget - 4)
    if b"\\" in kept[-12:] and (
        broken := _BROKEN_ESCAPE.search(kept.replace(b"\\\\", b"__"), len(kept) - 12)
    ):
        kept = kept[: broken.start()]
    return b'%b%b"' % (kept, _MARK)


def _shrink_encoded(value: Any, budget: int, depth: int) -> bytes:
    """JSON inside a string, such as a tool's arguments, stays JSON."""
    whole, room = size(value), budget - 2
    while True:
        text = jsontext.dumps(value if whole <= room else shrink(value, room, depth + 8))
        if len(quoted := jsontext.dumps(text.decode())) <= budget:
            return quoted
        # Escaping made it longer.
        room = max(min(len(text) * budget // len(quoted), len(text) * 19 // 20), 2)


def _how_many_fit(costs: Iterable[int], budget: int) -> int:
    return bisect_right(list(accumulate(costs)), budget)


def _shrink_list(items: list[Any], measure: Callable[[Any], int], budget: int, depth: int) -> list[Any]:
    # Of a conversation in a raw dump, the first message and the latest ones matter most.
    is_conversation = bool(items) and type(items[0]) is dict and "role" in items[0]
    ranked = (items[:1] + items[:0:-1] if is_conversation else items)[:budget]
    costs = [measure(item) + 1 for item in ranked]
    count = _how_many_fit(costs, budget - 1)
    kept = ranked[:count]
    # Some whole rows are worth more than the start of each, unless they leave most of the room unused.
    if 2 * sum(costs[:count]) < budget:
        count = _how_many_fit([min(cost, _SMALLEST_SHARE) for cost in costs], budget - 1) or int(budget >= 16)
        cap = fair_share(costs[:count], budget - 1)
        kept = [
            item if cost <= cap else shrink(item, cap - 1, depth + 1)
            for item, cost in zip(ranked[:count], costs, strict=False)
        ]
    return kept[:1] + kept[:0:-1] if is_conversation else kept


def _shrink_object(
    members: dict[str, Any], measure: Callable[[Any], int], budget: int, depth: int
) -> dict[str, Any]:
    sizes = {key: measure(member) for key, member in members.items()}
    cap = _share_of_members(sizes, budget)
    if cap < _SMALLEST_SHARE:
        # Short members, such as a type or an id, are the last to go.
        costs = {key: size(key) + 2 + min(each, _SMALLEST_SHARE) for key, each in sizes.items()}
        ranked = sorted(costs, key=costs.__getitem__)
        count = _how_many_fit(map(costs.__getitem__, ranked), budget - 1)
        sizes = {key: sizes[key] for key in ranked[: count or 1] if count or size(key) + 16 <= budget}
        cap = _share_of_members(sizes, budget)
        members = {key: member for key, member in members.items() if key in sizes}
    kept = members.copy()
    for key, each in sizes.items():
        if each > cap:
            if key in SIGNATURES:
                del kept[key]
            else:
                kept[key] = shrink(members[key], cap, depth + 1)
    return kept


def _share_of_members(sizes: dict[str, int], budget: int) -> int:
    # With a zero for each value, the rest is what the keys take.
    return fair_share(sizes.values(), budget - size(dict.fromkeys(sizes, 0)) + len(sizes))
