"""Keeps payloads byte for byte when the envelope around them is written again.

A parse loses spacing, escapes and repeated keys. The rules move payloads without copying them, so each one
can be found again by identity and replaced by the text it was read from.
"""

from typing import Any

import msgspec
from msgspec import Raw

from ..vendors.fields import objects

_split_list = msgspec.json.Decoder(list[Raw]).decode
_split_objects = msgspec.json.Decoder(list[dict[str, Raw]]).decode
_split_object = msgspec.json.Decoder(dict[str, Raw]).decode
# Stand-ins of the same length for what msgspec refuses.
_MASKS = ((b"NaN", b"0.0"), (b"Infinity", b"1.000000"), (b"\\ud", b"\\u0"), (b"\\uD", b"\\u0"))
_BLOCK_LISTS = ("parts", "content")
_ONLY_OBJECTS = frozenset({dict})


def restore_payloads(text: bytes, parsed: Any, rewritten: list[Any]) -> None:
    """In `rewritten`, put back the source text of the values that came unchanged from `parsed`."""
    sources: dict[int, Raw] = {}
    try:
        _find_sources(parsed, text, sources)
    except msgspec.DecodeError:
        masked = bytearray(text)
        for token, stand_in in _MASKS:
            masked = masked.replace(token, stand_in)
        _find_sources(parsed, masked, sources)
        masked[:] = text  # Each Raw is a view of this buffer.
    for entry in rewritten:
        if type(entry) is dict:
            parts = entry.get("parts")
            for holder in parts if type(parts) is list else (entry,):
                if type(holder) is dict:
                    for key, value in holder.items():
                        holder[key] = sources.get(id(value), value)


def _find_sources(
    value: Any, text: bytes | bytearray | Raw, sources: dict[int, Raw], levels: int = 2
) -> None:
    """Add the text of each member, by the member's `id`. `value` is an object or a list."""
    if type(value) is dict:
        value, split = [value], [_split_object(text)]
    elif _ONLY_OBJECTS.issuperset(map(type, value)):
        split = _split_objects(text)
    else:
        split = [
            _split_object(raw)
            for entry, raw in zip(value, _split_list(text), strict=True)
            if type(entry) is dict
        ]
        value = objects(value)
    for entry, members in zip(value, split, strict=True):
        if len(members) != len(entry):  # Masking made two keys equal.
            continue
        for (key, member), source in zip(entry.items(), members.values(), strict=True):
            # Python shares numbers and one-letter strings, so their identity says nothing.
            if len(member) > 1 if (kind := type(member)) is str else kind is dict or kind is list:
                sources[id(member)] = source
                if kind is list and levels > 1 and key in _BLOCK_LISTS:
                    _find_sources(member, source, sources, levels - 1)
