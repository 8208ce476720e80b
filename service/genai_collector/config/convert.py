"""Turns parsed YAML into typed settings. A mistake names its key, and never quotes free text."""

import math
import re
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import msgspec

from .errors import ConfigError, Problems, nearest
from .settings import Ignored, Scalar, Settings
from .source import Expanded, Unknown, Unquoted, parse_yaml

_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600, "": 1}
_BYTES = {"": 1, "b": 1} | {
    f"{prefix}{infix}b": base**power
    for power, prefix in enumerate("kmgt", 1)
    for infix, base in (("", 1000), ("i", 1024))
}
_QUANTITY = re.compile(r"(\d+(?:\.\d+)?) ?([a-zµ]*)")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def convert(kind: Any, value: Any, key: str, notes: list[str]) -> Any:
    """Return `value` as a `kind`. Settings that have no effect are named in `notes`."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _annotated(arguments[0], arguments[1:], value, key, notes)
    if origin in (Union, UnionType):
        kinds = [argument for argument in arguments if argument is not NoneType]
        # Of two, the first is text and the second a section.
        kind = kinds[-1 if isinstance(value, dict) else 0]
        # A section's name with nothing under it switches it on.
        return None if value is None and not _is_section(kind) else convert(kind, value, key, notes)
    if kind is Any:
        return value
    if origin is Literal:
        keyword = next((each for each in arguments if each.lower() == str(value).lower()), None)
        if keyword is None:
            shown = repr(value[:40]) if isinstance(value, str) else "this"
            raise ConfigError(f"{key}: {shown} is not a valid value; {nearest(value, arguments)}")
        return keyword
    if origin is list:
        entries = _collection(list, value, key, "a list, such as [a, b]")
        known = [entry for entry in entries if not isinstance(entry, Unknown) or _is_text(arguments[0])]
        return _each([(arguments[0], entry, f"{key}[{index}]") for index, entry in enumerate(known)], notes)
    if origin is dict:
        members = _collection(dict, value, key, "a mapping, such as {name: value}")
        names = _each([(arguments[0], name, key) for name in members], notes)
        converted = _each(
            [(arguments[1], member, f"{key}.{name}") for name, member in members.items()], notes
        )
        return dict(zip(names, converted, strict=True))
    return _section(kind, value, key, notes) if _is_section(kind) else _scalar(kind, value, key)


def _each(wanted: list[tuple[Any, Any, str]], notes: list[str]) -> list[Any]:
    converted = []
    with Problems() as problems:
        for kind, value, key in wanted:
            with problems.caught():
                converted.append(convert(kind, value, key, notes))
    return converted


def _is_section(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Settings)


def _is_text(kind: Any) -> bool:
    wraps = get_origin(kind) in (Annotated, Union, UnionType)
    return kind in (str, Scalar) or (wraps and _is_text(get_args(kind)[0]))


def _section(kind: type[Settings], value: Any, key: str, notes: list[str]) -> Settings:
    members = _collection(dict, value, key, "a mapping of settings")
    hints = get_type_hints(kind, include_extras=True)
    fields = {field.encode_name: field for field in msgspec.structs.fields(kind)}
    prefix = f"{key}." if key else ""
    given = {}
    with Problems() as problems:
        for name, member in members.items():
            if name not in fields:
                problems.add(f"{prefix}{name}: unknown key; {nearest(name, fields)}")
            elif not isinstance(member, Unknown) or _is_text(hints[fields[name].name]):
                with problems.caught():
                    given[fields[name].name] = convert(
                        hints[fields[name].name], member, f"{prefix}{name}", notes
                    )
            elif fields[name].required:
                problems.add(f"{prefix}{name}: this key is required")
        for name, field in fields.items():
            if field.required and name not in members:
                problems.add(f"{prefix}{name}: this key is required")
    try:
        settings = kind(**given)
    except ValueError as error:
        raise ConfigError("\n".join(f"{key}: {line}" for line in str(error).splitlines())) from None
    notes += (prefix + note for note in settings.notes())
    return settings


def _typed(value: Any) -> Any:
    """A value of any type, which the way it is written decides: `5` is a number and `"5"` is text."""
    if isinstance(value, list):
        return list(map(_typed, value))
    if isinstance(value, dict):
        return {str(name): _typed(member) for name, member in value.items()}
    if not isinstance(value, Unquoted | Expanded):
        return value
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    if re.fullmatch(r"[-+]?(?:0|[1-9][0-9]{0,17})", value):
        return int(value)
    return float(value) if re.fullmatch(r"[-+]?[0-9]*\.[0-9]+(?:[eE][-+]?[0-9]+)?", value) else str(value)


def _from_pairs(entries: list[Any], key: str) -> dict[Any, Any]:
    if not all(
        isinstance(each, dict) and each.keys() == {"name", "value"} and isinstance(each["name"], str)
        for each in entries
    ):
        raise ConfigError(f"{key}: expected a mapping, or a list of pairs with a name and a value")
    return {each["name"]: each["value"] for each in entries}


def _annotated(kind: Any, marks: tuple[Any, ...], value: Any, key: str, notes: list[str]) -> Any:
    if "duration" in marks:
        value = _quantity(value, _SECONDS, key, "a duration, such as 500ms or 30s")
    elif "typed" in marks:
        value = _typed(value)
    elif "pairs" in marks and isinstance(value, list):
        value = _from_pairs(value, key)
    elif "size" in marks:
        value = int(_quantity(value, _BYTES, key, "a size, such as 65536 or 64MiB"))
    value = convert(kind, value, key, notes)
    for mark in marks:
        if isinstance(mark, Ignored):
            notes.append(f"{key} is not needed: {mark.reason}")
        elif callable(mark) and not isinstance(value, Unknown):
            try:
                mark(value)
            except ValueError as error:
                raise ConfigError(f"{key}: {error}") from None
    return value


def _quantity(value: Any, units: dict[str, Any], key: str, expected: str) -> float:
    text = str(value).strip().lower()
    terms = _QUANTITY.findall(text)
    if not 0 < len(text) < 40 or _QUANTITY.sub("", text) or any(unit not in units for _, unit in terms):
        raise ConfigError(f"{key}: expected {expected}")
    return float(sum(float(number) * units[unit] for number, unit in terms))


def _collection(kind: type, value: Any, key: str, expected: str) -> Any:
    if isinstance(value, Expanded):
        value = parse_yaml(str(value), key)
    if value is None:
        return kind()
    if not isinstance(value, kind):
        raise ConfigError(f"{key or 'the config'}: expected {expected}")
    return value


def _scalar(kind: type, value: Any, key: str) -> Any:
    try:
        if isinstance(value, str | int | float):
            if kind is str:
                return value if isinstance(value, Unknown) else str(value)
            if kind is bool:
                return _BOOLEANS[str(value).lower()]
            if math.isfinite(number := kind(str(value))):
                return number
    except KeyError, ValueError, OverflowError:
        pass
    expected = {str: "text", bool: "true or false", int: "a whole number", float: "a number"}[kind]
    raise ConfigError(f"{key}: expected {expected}")
