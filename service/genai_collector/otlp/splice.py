"""Finds and writes string attributes in an encoded span, at a fraction of the cost of opening it."""

from stringzilla import find, rfind

from .wire import varint

# Bounds each key's cache at about 1 MB.
_MAX_REMEMBERED = 1 << 13


class Openings(dict[int, bytes]):
    """By the size of a text, the bytes that come before it in a span's attribute with this key."""

    def __init__(self, key: str) -> None:
        self._key = b"\x0a%b%b" % (varint(len(key.encode())), key.encode())

    def __missing__(self, size: int) -> bytes:
        text_head = b"\x0a" + varint(size)
        head = b"%b\x12%b%b" % (self._key, varint(len(text_head) + size), text_head)
        opening = b"\x4a%b%b" % (varint(len(head) + size), head)
        if size < _MAX_REMEMBERED:
            self[size] = opening
        return opening


def locate(span: bytes, openings: Openings, value: bytes) -> tuple[int, int, bytes] | None:
    """Where the attribute with this encoded string `value` starts and ends, and its text.

    None if it is not written in the usual way, or if some content imitates it.
    """
    size = len(value)
    size -= 2 if size < 0x82 else 3 if size < 0x4003 else 4 if size < 0x20_0004 else 5
    if size < 0:
        return None
    opening = openings[size]
    start = find(span, opening)
    if start < 0 or start != rfind(span, opening):
        return None
    end = start + len(opening) + size
    return (start, end, span[end - size : end]) if span.endswith(value, 0, end) else None
