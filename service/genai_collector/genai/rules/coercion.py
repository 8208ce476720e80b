"""The type of each span attribute, and how a value of another type is brought to it."""

import math
import re
from collections.abc import Callable
from itertools import repeat
from typing import Any

from ...util import jsontext
from ...util.jsontext import Unreadable
from .. import names

_NUMBER = re.compile(r"\s*[-+]?(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:[eE][-+]?\d{1,3})?\s*", re.ASCII)
_NUMBERS = (int, float)
_SEQUENCES = (list, tuple)
_WORD = re.compile(r"[\w.:-]+")


def as_double(value: Any) -> float | None:
    if isinstance(value, str):
        value = float(value) if _NUMBER.fullmatch(value) else None
    if isinstance(value, bool) or not isinstance(value, _NUMBERS) or abs(value) > 1e308:
        return None
    return float(value) if math.isfinite(value) else None


def as_count(value: Any) -> int | None:
    if type(value) is not int:
        number = as_double(value)
        if number is None or not number.is_integer() or number > 1 << 53:
            return None
        value = int(number)
    return value if 0 <= value < 1 << 63 else None


def as_name(value: Any) -> str | None:
    return str(value) if isinstance(value, str) or type(value) is int else None


def as_payload(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return None if isinstance(value, bytes) else jsontext.dumps(value).decode()


def as_reasons(value: Any) -> list[str] | None:
    if isinstance(value, str):
        if _WORD.fullmatch(value):
            return [value]
        try:
            # Python's repr of a list or a tuple, too.
            value = jsontext.loads(
                value if '"' in value else value.translate(_REPR_TO_JSON).replace(",]", "]")
            )
        except Unreadable:
            return None
    if isinstance(value, _SEQUENCES) and all(map(isinstance, value, repeat(str))):
        return list(value)
    return None


_REPR_TO_JSON = str.maketrans("'()", '"[]')
_TYPES: dict[type, tuple[Callable[[Any], Any], tuple[str, ...]]] = {
    int: (
        as_count,
        (
            names.INPUT_TOKENS, names.OUTPUT_TOKENS, names.CACHE_READ_TOKENS, names.CACHE_CREATION_TOKENS,
            names.CACHE_WRITE_TOKENS, names.REASONING_TOKENS, names.AUDIO_INPUT_TOKENS, names.AUDIO_OUTPUT_TOKENS,
            names.AUDIO_CACHE_READ_TOKENS, names.IMAGE_INPUT_TOKENS, names.IMAGE_OUTPUT_TOKENS,
            names.IMAGE_CACHE_READ_TOKENS,
        ),
    ),
    float: (as_double, (names.COST_USD, names.PROVIDER_COST_USD, names.UPSTREAM_COST_USD)),
    list: (as_reasons, (names.FINISH_REASONS,)),
    str: (
        as_name,
        (
            names.OPERATION_NAME, names.PROVIDER_NAME, names.REQUEST_MODEL, names.RESPONSE_MODEL,
            names.RESPONSE_ID, names.CONVERSATION_ID, names.AGENT_ID, names.AGENT_NAME, names.TOOL_NAME,
            names.TOOL_TYPE, names.TOOL_DESCRIPTION, names.TOOL_CALL_ID,
        ),
    ),
}  # fmt: skip
PAYLOAD_ATTRIBUTES = (names.TOOL_CALL_ARGUMENTS, names.TOOL_CALL_RESULT)

TYPE_OF: dict[str, type] = {key: kind for kind, (_, keys) in _TYPES.items() for key in keys}
TYPE_OF |= dict.fromkeys(PAYLOAD_ATTRIBUTES, str)


def coerce(key: str, value: Any) -> Any:
    """`value` in the type of the attribute `key`; None if it has no such form. Other keys take any value."""
    if key in PAYLOAD_ATTRIBUTES:
        return as_payload(value)
    return _TYPES[TYPE_OF[key]][0](value) if key in TYPE_OF else value
