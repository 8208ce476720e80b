"""Cuts and joins JSON lists between their entries, and leaves every other byte as it is."""

import re

import msgspec

from .jsontext import Unreadable

_split = msgspec.json.Decoder(list[msgspec.Raw]).decode
_check = msgspec.json.Decoder(msgspec.Raw).decode
_SPACE = b" \t\r\n"
_BEFORE_AN_ENTRY = re.compile(rb"[\s,]*+")
_EMPTY = re.compile(rb"\[\s*+\]")
_AFTER_AN_ENTRY = re.compile(rb",|\s*+\]")


def entry_ends(text: bytes) -> list[int]:
    """Where each entry of a list ends. Raises `Unreadable` for anything but a list in strict JSON."""
    try:
        entries = _split(text)
    except ValueError, RecursionError:
        raise Unreadable("not_json") from None
    ends, position = [], text.index(b"[") + 1
    for entry in entries:
        gap = _BEFORE_AN_ENTRY.match(text, position)
        assert gap
        ends.append(position := gap.end() + len(entry))
    return ends


def is_valid(text: bytes) -> bool:
    try:
        _check(text)
    except ValueError, RecursionError:
        return False
    return True


def last_end(text: bytes) -> int:
    """Where the last entry of a valid list ends."""
    end = text.rindex(b"]")
    while text[end - 1] in _SPACE:
        end -= 1
    return end


def after(text: bytes, end: int) -> bytes | None:
    """The list of the entries that follow the one that ends at `end`. None if no entry could end there."""
    if not _AFTER_AN_ENTRY.match(text, end):
        return None
    if not text.startswith(b",", end):
        return b"[" + text[end:]
    rest = b"[" + text[end + 1 :]
    return None if is_empty(rest) else rest


def is_empty(text: bytes) -> bool:
    return _EMPTY.match(text) is not None


def joined(start: bytes, rest: bytes) -> bytes:
    """Undoes `after`. `start` is a list up to the end of an entry."""
    return b"".join((start, b"" if is_empty(rest) else b",", memoryview(rest)[1:]))
