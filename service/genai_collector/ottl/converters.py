"""The functions that give a value. Their names and parameters are the Go Collector's."""

import base64
import hashlib
import json
import math
import re
import time
import uuid
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, Literal

from .arguments import Text
from .datatypes import Duration, Pattern, Time, as_json, as_text, equal, quotient, storable, wrapped
from .errors import EvaluationError
from .paths import Item

_NANOSECONDS = {
    "ns": 1,
    "us": 10**3,
    "µs": 10**3,
    "ms": 10**6,
    "s": 10**9,
    "m": 60 * 10**9,
    "h": 3600 * 10**9,
}
_DURATION_TERM = re.compile(r"(\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h)", re.ASCII)
_INTEGER = re.compile(r"[+-]?[0-9]{1,19}")
_FLOAT = re.compile(
    r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?|inf(?:inity)?|nan)", re.IGNORECASE
)
_BOOLEANS = {
    **dict.fromkeys(("1", "t", "T", "true", "TRUE", "True"), True),
    **dict.fromkeys(("0", "f", "F", "false", "FALSE", "False"), False),
}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_VERB = re.compile(r"%([-+ 0]*\d*(?:\.\d+)?)([a-zA-Z%])")


def to_int(target: Any) -> int | None:
    is_digits = type(target) is str and _INTEGER.fullmatch(target) and wrapped(int(target)) == int(target)
    if target is not None and type(target) not in (int, float, bool) and not is_digits:
        raise EvaluationError("this value cannot be an integer")
    return None if target is None else wrapped(int(target))


def to_double(target: Any) -> float | None:
    if target is None:
        return None
    if type(target) not in (int, float, bool) and not (type(target) is str and _FLOAT.fullmatch(target)):
        raise EvaluationError("this value cannot be a number")
    return float(target)


def _to_bool(target: Any) -> bool | None:
    if type(target) in (int, float, bool):
        return bool(target)
    if target is not None and not (type(target) is str and target in _BOOLEANS):
        raise EvaluationError("this value cannot be a boolean")
    return None if target is None else _BOOLEANS[target]


def _string(target: Text) -> str | None:
    return target


def _concat(vals: list[Text], delimiter: str) -> str:
    return delimiter.join("<nil>" if each is None else each for each in vals)


def _format(format: str, vals: list[Any]) -> str:
    remaining = iter(vals)

    def formatted(verb: re.Match[str]) -> str:
        if verb[2] == "%":
            return "%"
        value = next(remaining, None)
        if verb[2] in "svt":
            return f"%{verb[1]}s" % ("<nil>" if value is None else as_text(value))
        return as_json(value) if verb[2] == "q" else str(verb[0] % (value,))

    return _VERB.sub(formatted, format)


def _is_match(target: Text, pattern: Pattern) -> bool:
    return target is not None and pattern.matches(target)


def _extract_patterns(target: str, pattern: Pattern) -> dict[str, str]:
    return pattern.named_groups(target)


def _split(target: str, delimiter: str) -> list[str]:
    return target.split(delimiter) if delimiter else list(target)


def _substring(target: str, start: int, length: int) -> str:
    encoded = target.encode()
    if start < 0 or length <= 0 or start + length > len(encoded):
        raise EvaluationError("the substring is out of range")
    return encoded[start : start + length].decode(errors="replace")


def _has_prefix(target: str, prefix: str) -> bool:
    return target.startswith(prefix)


def _has_suffix(target: str, suffix: str) -> bool:
    return target.endswith(suffix)


def _trim(target: str, replacement: str = " ") -> str:
    return target.strip(replacement)


def _trim_prefix(target: str, prefix: str) -> str:
    return target.removeprefix(prefix)


def _trim_suffix(target: str, suffix: str) -> str:
    return target.removesuffix(suffix)


def _convert_case(target: str, to_case: Literal["lower", "upper", "snake", "camel"]) -> str:
    if to_case == "snake":
        return "_".join(_WORD.findall(target)).lower()
    if to_case == "camel":
        return "".join(map(str.capitalize, _WORD.findall(target)))
    return target.lower() if to_case == "lower" else target.upper()


def _of_a_string(convert: Callable[[str], Any]) -> Callable[[str], Any]:
    def converter(target: str) -> Any:
        return convert(target)

    return converter


def _case(to_case: Any) -> Callable[[str], Any]:
    return _of_a_string(lambda text: _convert_case(text, to_case))


def _digest(algorithm: str) -> Callable[[str], Any]:
    return _of_a_string(lambda text: hashlib.new(algorithm, text.encode(), usedforsecurity=False).hexdigest())


def _fnv(text: str) -> int:
    return wrapped(
        reduce(
            lambda state, byte: (state ^ byte) * 0x100000001B3 % (1 << 64), text.encode(), 0xCBF29CE484222325
        )
    )


def _is(*kinds: type) -> Callable[[Any], bool]:
    def is_of_kind(target: Any) -> bool:
        return type(target) in kinds

    return is_of_kind


def _is_map(target: Any) -> bool:
    return isinstance(target, Mapping)


def _is_root_span(item: Item) -> bool:
    return not any(item.record.message.parent_span_id)


def _length(target: Any) -> int:
    if not isinstance(target, str | bytes | list | Mapping):
        raise EvaluationError("this value has no length")
    return len(target.encode() if type(target) is str else target)


def _keys(target: Mapping[str, Any]) -> list[str]:
    return list(target)


def _values(target: Mapping[str, Any]) -> list[Any]:
    return list(storable(target).values())


def _contains_value(target: list[Any], item: Any) -> bool:
    return any(equal(each, item) for each in target)


def _coalesce(values: list[Any]) -> Any:
    return next((value for value in values if value is not None), None)


def _json_integer(digits: str) -> int | float:
    """The Go Collector reads every number as a double. We keep one that a double would round."""
    return float(digits) if abs(int(digits)) <= 1 << 53 else int(digits)


def _parse_json(target: str) -> Any:
    try:
        parsed = json.loads(target, parse_int=_json_integer)
    except ValueError:
        raise EvaluationError("the string is not JSON") from None
    if type(parsed) not in (dict, list):
        raise EvaluationError("the JSON is neither an object nor a list")
    return parsed


def _parse_key_value(target: str, delimiter: str = "=", pair_delimiter: str = " ") -> dict[str, str]:
    pairs = re.findall(
        rf"""(?:"[^"]*"|'[^']*'|(?!{re.escape(pair_delimiter)}).)+|{re.escape(pair_delimiter)}""", target
    )
    parts = [re.sub("[\"']", "", pair).partition(delimiter) for pair in pairs if pair != pair_delimiter]
    if not parts or not all(found for _, found, _ in parts):
        raise EvaluationError("the string is not a list of pairs")
    return {key.strip(): value.strip() for key, _, value in parts}


def _log(target: Any) -> float:
    return math.log(to_double(target) or 0)


def _duration(duration: str) -> Duration:
    terms = duration.lstrip("+-")
    if terms != "0" and (not terms or _DURATION_TERM.sub("", terms)):
        raise EvaluationError("expected a duration, such as 1m30s")
    total = sum(round(float(number) * _NANOSECONDS[unit]) for number, unit in _DURATION_TERM.findall(terms))
    return Duration(-total if duration.startswith("-") else total)


def _duration_in(unit: str) -> Callable[[Duration], int | float]:
    def converter(duration: Duration) -> int | float:
        size = _NANOSECONDS[unit]
        return quotient(duration, size) if size < 10**9 else duration / size

    return converter


def _time_in(unit: str) -> Callable[[Time], int]:
    def converter(time: Time) -> int:
        return time // _NANOSECONDS[unit]

    return converter


def _unix(seconds: int, nanoseconds: int = 0) -> Time:
    return Time(seconds * 10**9 + nanoseconds)


def _id(size: int) -> Callable[[Any], bytes]:
    def converter(target: Any) -> bytes:
        found = bytes.fromhex(target) if type(target) is str else target
        if type(found) is not bytes or len(found) != size:
            raise EvaluationError(f"expected {size} bytes")
        return found

    return converter


def _decode(target: str, encoding: Literal["base64"]) -> str:
    return base64.b64decode(target, validate=True).decode(errors="replace")


CONVERTERS: dict[str, Callable[..., Any]] = {
    "Base64Encode": _of_a_string(lambda text: base64.b64encode(text.encode()).decode()),
    "Bool": _to_bool,
    "Coalesce": _coalesce,
    "Concat": _concat,
    "ContainsValue": _contains_value,
    "ConvertCase": _convert_case,
    "Decode": _decode,
    "Double": to_double,
    "Duration": _duration,
    "ExtractPatterns": _extract_patterns,
    "FNV": _of_a_string(_fnv),
    "Format": _format,
    "HasPrefix": _has_prefix,
    "HasSuffix": _has_suffix,
    "Hours": _duration_in("h"),
    "Int": to_int,
    "IsBool": _is(bool),
    "IsDouble": _is(float),
    "IsInt": _is(int),
    "IsList": _is(list),
    "IsMap": _is_map,
    "IsMatch": _is_match,
    "IsRootSpan": _is_root_span,
    "IsString": _is(str),
    "Keys": _keys,
    "Len": _length,
    "Log": _log,
    "MD5": _digest("md5"),
    "Microseconds": _duration_in("us"),
    "Milliseconds": _duration_in("ms"),
    "Minutes": _duration_in("m"),
    "Nanoseconds": _duration_in("ns"),
    "Now": lambda: Time(time.time_ns()),
    "ParseJSON": _parse_json,
    "ParseKeyValue": _parse_key_value,
    "SHA1": _digest("sha1"),
    "SHA256": _digest("sha256"),
    "SHA512": _digest("sha512"),
    "Seconds": _duration_in("s"),
    "SpanID": _id(8),
    "Split": _split,
    "String": _string,
    "Substring": _substring,
    "ToCamelCase": _case("camel"),
    "ToLowerCase": _case("lower"),
    "ToSnakeCase": _case("snake"),
    "ToUpperCase": _case("upper"),
    "TraceID": _id(16),
    "Trim": _trim,
    "TrimPrefix": _trim_prefix,
    "TrimSuffix": _trim_suffix,
    "UUID": lambda: str(uuid.uuid4()),
    "Unix": _unix,
    "UnixMicro": _time_in("us"),
    "UnixMilli": _time_in("ms"),
    "UnixNano": _time_in("ns"),
    "UnixSeconds": _time_in("s"),
    "Values": _values,
}
