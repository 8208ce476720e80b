"""JSON as applications write it, read and written without changing a value.

Numbers keep their spelling, and `NaN`, `Infinity` and lone surrogates are accepted.
"""

import json
import re
from contextvars import ContextVar
from typing import Any, Self

import msgspec

from .density import JSON_MARKS, is_dense
from .jsonscan import has_more_values
from .search import find

# Where memory is budgeted, this is set to the most values that one text may become.
MAX_VALUES: ContextVar[int | None] = ContextVar("max_values", default=None)


class Unreadable(ValueError):
    """A value that is forwarded as it came. `reason` is a metric label, so it never holds content."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Number(float):
    """A float that is written as it was read: `1.10`, `1e400`, `-0`, `NaN`."""

    __slots__ = ("text",)
    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number

    def __getnewargs__(self) -> tuple[Any]:
        return (self.text,)


def _integer(text: str) -> int | Number:
    # Python reads -0 as 0, and refuses integers of thousands of digits.
    return Number(text) if text == "-0" or len(text) > 4000 else int(text)


def _spelled(value: object) -> msgspec.Raw:
    if isinstance(value, Number):
        return msgspec.Raw(value.text)
    raise TypeError(f"{type(value).__name__} is not a JSON value")


_decode = msgspec.json.Decoder(float_hook=Number).decode
_decode_leniently = json.JSONDecoder(parse_float=Number, parse_int=_integer, parse_constant=Number).decode
_encode = msgspec.json.Encoder(enc_hook=_spelled).encode
_MINUS_ZERO = re.compile(rb"-0(?:[\s,\]}]|\Z)")
SURROGATE = re.compile("[\ud800-\udfff]")


def is_crowded(text: bytes, most: int) -> bool:
    return is_dense(text, JSON_MARKS, most) and has_more_values(text, most)


def loads(text: bytes | str) -> Any:
    """Parse JSON text, or raise `Unreadable`."""
    data = text.encode(errors="surrogatepass") if isinstance(text, str) else text
    if (most := MAX_VALUES.get()) and len(data) > most and is_crowded(data, most):
        raise Unreadable("too_large")
    try:
        if (place := find(data, b"-0")) < 0 or not _MINUS_ZERO.search(data, place):
            try:
                return _decode(data)
            except ValueError:
                pass
        return _decode_leniently(data.decode(errors="surrogatepass"))
    except RecursionError:
        raise Unreadable("too_deep") from None
    except json.JSONDecodeError as error:
        cut = error.msg.startswith("Unterminated") or error.pos >= len(error.doc.rstrip()) > 0
        raise Unreadable("truncated" if cut else "not_json") from None
    except UnicodeDecodeError:
        raise Unreadable("not_json") from None


def dumps(value: Any) -> bytes:
    """Write compact UTF-8 JSON. Bytes become base64, and `msgspec.Raw` is copied as it is."""
    try:
        return _encode(value)
    except UnicodeEncodeError:
        return _dump_with_surrogates(value)


def _dump_with_surrogates(value: Any) -> bytes:
    if isinstance(value, str):
        quoted = json.dumps(value, ensure_ascii=False)
        return SURROGATE.sub(lambda half: f"\\u{ord(half[0]):04x}", quoted).encode()
    if isinstance(value, dict):
        members = zip(
            map(_dump_with_surrogates, value), map(_dump_with_surrogates, value.values()), strict=True
        )
        return b"{%b}" % b",".join(map(b":".join, members))
    if isinstance(value, list):
        return b"[%b]" % b",".join(map(_dump_with_surrogates, value))
    return _encode(value)
