"""Takes inline media out of a value, leaving its type, MIME type and size. Input is never edited."""

import re
from itertools import accumulate
from typing import Any

from ...genai import parts
from ...util.search import Markers
from .cuts import Cuts
from .shrink import size

_MARKERS = Markers(parts.INLINE_MEDIA_MARKERS)
_DATA_URL = re.compile(r"data:([\w.+-]++/[\w.+-]++|)((?:;[\w.=+-]++)*+),")
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{64}[A-Za-z0-9+/_\r\n-]*+=*+\s*+")
# Removing less than this would save no more than its description costs.
_SMALLEST = 48


def may_hold_media(text: bytes) -> bool:
    return text.startswith(b"data:") or _MARKERS.occur_in(text)


def without_media(value: Any, excess: int, cuts: Cuts) -> Any:
    """Remove the largest media until about `excess` bytes are saved. With none, returns `value` itself."""
    everything = _Remover(_SMALLEST)
    stripped = everything.strip(value)
    largest_first = sorted(everything.removed, reverse=True)
    saved = accumulate(each - _SMALLEST for each in largest_first)
    last = next((each for each, total in zip(largest_first, saved, strict=True) if total >= excess), 0)
    if largest_first and last > largest_first[-1]:
        enough = _Remover(last)
        stripped, largest_first = enough.strip(value), enough.removed
    cuts.media += len(largest_first)
    return stripped


class _Remover:
    def __init__(self, smallest: int) -> None:
        self._smallest = smallest
        self.removed: list[int] = []

    def strip(self, value: Any) -> Any:
        before = len(self.removed)
        kind = type(value)
        if kind is dict:
            stripped: Any = self._strip_object(value)
        elif kind is list:
            stripped = list(map(self.strip, value))
        elif kind is str and (url := _DATA_URL.match(value)) and self._take(len(value) - url.end()):
            return f"data:{url[1]};size={_decoded_size(value)}{url[2]},"
        else:
            return value
        return stripped if len(self.removed) > before else value

    def _strip_object(self, members: dict[str, Any]) -> dict[str, Any]:
        kind = members.get("type")
        stripped = members.copy()
        for key, member in members.items():
            if (key in parts.VENDOR_DATA_KEYS and kind != "redacted_thinking" and _is_binary(member)) or (
                key == "content" and parts.holds_inline_media(members)
            ):
                if self._take(size(member)):
                    del stripped[key]
                    stripped["size"] = _decoded_size(member)
            elif type(member) in (dict, list):
                stripped[key] = self.strip(member)
            elif type(member) is str and member.startswith("data:"):
                stripped[key] = self.strip(member)
                if key in ("url", "uri") and "type" in members and stripped[key] is not member:
                    stripped["size"] = _decoded_size(member)
                    if mime_type := member[5:].partition(",")[0].partition(";")[0]:
                        stripped.setdefault("mime_type", mime_type)
        return stripped

    def _take(self, length: int) -> bool:
        if length >= self._smallest:
            self.removed.append(length)
        return length >= self._smallest


def _is_buffer(value: Any) -> bool:
    """Node.js writes bytes so."""
    return type(value) is dict and value.get("type") == "Buffer" and type(value.get("data")) is list


def _is_binary(value: Any) -> bool:
    return (
        type(value) is bytes or _is_buffer(value) or (type(value) is str and bool(_BASE64.fullmatch(value)))
    )


def _decoded_size(media: Any) -> int:
    if _is_buffer(media):
        return len(media["data"])
    if type(media) is not str:
        return len(media) if type(media) in (bytes, list) else size(media)
    url = _DATA_URL.match(media)
    length = len(media) - (url.end() if url else 0)
    return length if url and "base64" not in url[2] else (length - media[-2:].count("=")) * 3 // 4
