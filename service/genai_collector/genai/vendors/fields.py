"""Taking a vendor's object apart so that what is not understood can be kept."""

from typing import Any

type Fields = dict[str, Any]


def present(source: Fields) -> Fields:
    """A copy without null members, for `take` to consume."""
    if None not in source.values():
        return source.copy()
    return {key: value for key, value in source.items() if value is not None}


def take(fields: Fields, kind: type | tuple[type, ...], *keys: str) -> Any:
    """Remove and return the first of `keys` that holds a `kind`; None if there is none."""
    for key in keys:
        if key in fields and isinstance(fields[key], kind):
            return fields.pop(key)
    return None


def with_rest(built: Fields, rest: Fields) -> Fields:
    """Add `rest` to `built`. A field whose name is taken by another value gains the prefix `original_`."""
    for key, value in rest.items():
        if value is not None:
            while (held := built.setdefault(key, value)) is not value and held != value:
                key = f"original_{key}"
    return built


def dig(value: Any, *path: str) -> Any:
    """The member at `path`, or None if the way leads through anything but objects."""
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def objects(value: Any) -> list[Fields]:
    """The objects in `value`, if it is a list."""
    return [entry for entry in value if type(entry) is dict] if type(value) is list else []
