"""Decides which original attributes `remove_originals` may delete."""

from collections import Counter
from functools import cache
from typing import Any

from ...util import jsontext
from .. import names
from ..rules.coercion import TYPE_OF
from .extraction import Extraction, Origin
from .messages import parsed_or_text

_NEVER_REMOVED = frozenset({*names.MESSAGE_ATTRIBUTES, *TYPE_OF})


def carried_over(extraction: Extraction) -> dict[Origin, str]:
    """The originals whose whole content stands in the target attributes, each with its dialect."""
    carried: dict[Origin, str] = {}
    needed: set[Origin] = set()

    @cache
    def facts_in(target: str) -> Counter[tuple[Any, ...]]:
        whole = extraction.value(target)
        return _facts(whole) if type(whole) is list else Counter()

    def holds(target: str, offered: Any) -> bool:
        if target not in names.MESSAGE_ATTRIBUTES:
            return bool(offered == extraction.value(target))
        return offered is extraction.found.get(target) or not _missing(_facts(offered), facts_in(target))

    for dialect, target, value, origins in extraction.offers:
        if value is not None and holds(target, value):
            carried |= dict.fromkeys(origins, dialect)
        else:
            needed.update(origins)
    return {
        origin: dialect
        for origin, dialect in carried.items()
        if origin not in needed
        # Only the last value of a repeated key was read.
        and not (type(origin) is str and (origin in _NEVER_REMOVED or extraction.keys[origin] > 1))
    }


def _missing(offered: Counter[Any], held: Counter[Any]) -> bool:
    return any(count > held[fact] for fact, count in offered.items())


def _facts(entries: list[Any]) -> Counter[tuple[Any, ...]]:
    """Each field of each part or tool, however the parts are grouped into messages."""
    facts: Counter[tuple[Any, ...]] = Counter()
    for entry in entries:
        if type(entry) is not dict or type(entry.get("parts")) is not list:
            facts.update(_fields(entry, None))
            continue
        for key, value in entry.items():
            if key not in ("role", "parts"):
                facts[key, jsontext.dumps(value)] = 1
        for part in entry["parts"]:
            facts.update(_fields(part, entry.get("role")))
    return facts


def _fields(part: Any, role: Any) -> list[tuple[Any, ...]]:
    if type(part) is not dict:
        return [(jsontext.dumps(part),)]
    # Vendors differ on whether a tool's result comes from the tool or from the user.
    owner = jsontext.dumps([part.get("type"), None if part.get("type") == "tool_call_response" else role])
    return [(owner, key, _spelled(key, value)) for key, value in part.items()]


def _spelled(key: str, value: Any) -> bytes:
    # One source has the arguments as JSON text where another has the object.
    return jsontext.dumps(parsed_or_text(value) if key == "arguments" else value)
