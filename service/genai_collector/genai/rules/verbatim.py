"""Keeps payloads byte for byte when the envelope around them is written again.

A parse loses spacing, escapes and repeated keys. The rules move payloads without copying them, so each one
can be found again by identity and replaced by the text it was read from.
"""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Raw

_split_list = msgspec.json.Decoder(list[Raw]).decode
_split_object = msgspec.json.Decoder(dict[str, Raw]).decode
# Stand-ins of the same length for what msgspec refuses.
_MASKS = ((b"NaN", b"0.0"), (b"Infinity", b"1.000000"), (b"\\ud", b"\\u0"), (b"\\uD", b"\\u0"))
_BLOCK_LISTS = ("parts", "content")


def restore_payloads(text: bytes, parsed: Any, rewritten: list[Any]) -> None:
    """In `rewritten`, put back the source text of the values that came unchanged from `parsed`."""
    try:
        sources = dict(_sources(parsed, text))
    except msgspec.DecodeError:
        masked = bytearray(text)
        for token, stand_in in _MASKS:
            masked = masked.replace(token, stand_in)
        sources = dict(_sources(parsed, masked))
        masked[:] = text  # Each Raw is a view of this buffer.
    for entry in rewritten:
        if type(entry) is dict:
            parts = entry.get("parts")
            for holder in parts if type(parts) is list else (entry,):
                if type(holder) is dict:
                    for key, value in holder.items():
                        holder[key] = sources.get(id(value), value)


def _sources(value: Any, text: bytes | bytearray | Raw, levels: int = 2) -> Iterator[tuple[int, Raw]]:
    if type(value) is list:
        for entry, source in zip(value, _split_list(text), strict=True):
            if type(entry) is dict:
                yield from _sources(entry, source, levels)
    elif type(value) is dict:
        members = _split_object(text)
        if len(members) != len(value):  # Masking made two keys equal.
            return
        for (key, member), source in zip(value.items(), members.values(), strict=True):
            if levels > 1 and type(member) is list and key in _BLOCK_LISTS:
                yield from _sources(member, source, levels - 1)
            # Python shares numbers and one-letter strings, so their identity says nothing.
            if type(member) in (dict, list) or (type(member) is str and len(member) > 1):
                yield id(member), source
