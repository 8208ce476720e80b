"""Puts back what `history` left out."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from ...otlp.record import Record
from ...util.jsontext import Unreadable
from .lists import REFERENCE_KEYS, Entries


class Carried(NamedTuple):
    """What a span has of one attribute."""

    entries: Entries
    # How many entries come before those, and the id of the span that has them, in hex.
    omitted: int
    carrier: str


# Given a span's id in hex and an attribute: what each span of the trace with that id has. A retry makes several.
type LookUp = Callable[[str, str], Iterable[Carried]]


def carried_by(span: Record) -> dict[str, Carried]:
    return {
        attribute: Carried(
            Entries.of(span.value(attribute)),
            span.value(count_key).int_value,
            span.value(span_key).string_value.decode(),
        )
        for attribute, (count_key, span_key) in REFERENCE_KEYS.items()
        if attribute in span
    }


def restore(span: Record, look_up: LookUp) -> bool:
    """Returns whether the span is whole now. An attribute whose earlier spans are missing stays as it is."""
    is_whole = True
    for attribute, carried in carried_by(span).items():
        if carried.carrier and (start := _first_entries(attribute, carried, look_up)) is not None:
            carried.entries.behind(start).write_to(span.edit(attribute))
            span.remove(*REFERENCE_KEYS[attribute])
        elif carried.carrier:
            is_whole = False
    return is_whole


def _first_entries(attribute: str, last: Carried, look_up: LookUp) -> bytes | None:
    """The list up to the end of the entries that `last` left out."""
    is_text, wanted, carrier = last.entries.is_text, last.omitted, last.carrier
    runs: list[bytes] = []
    visited = set()
    with suppress(Unreadable, IndexError):
        while wanted > 0 and carrier not in visited:
            visited.add(carrier)
            candidates = [each for each in look_up(carrier, attribute) if each.entries.is_text == is_text]
            earlier = sorted(candidates, key=lambda each: each.omitted)[0]
            if wanted > earlier.omitted:
                run = earlier.entries.data[: earlier.entries.ends()[wanted - earlier.omitted - 1]]
                runs.append(b"," + run[1:] if is_text and earlier.omitted else run)
            wanted, carrier = min(wanted, earlier.omitted), earlier.carrier
    return b"".join(reversed(runs)) if runs and not wanted else None
