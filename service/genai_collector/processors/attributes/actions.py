"""One edit of a record's or a resource's attributes."""

import hashlib
import struct
from contextlib import suppress
from typing import Any, Literal

from ...config.settings import Scalar, Settings
from ...otlp import values
from ...otlp.batch import Metadata
from ...otlp.record import Record
from ...ottl.converters import to_double, to_int
from ...ottl.datatypes import Pattern, attribute_text
from ...ottl.errors import FAILURES
from ...util.search import Markers

_SETTERS = ("insert", "update", "upsert")
_CONVERSIONS = {"int": to_int, "double": to_double, "string": attribute_text}


class ActionSettings(Settings, frozen=True):
    action: Literal["insert", "update", "upsert", "delete", "hash", "extract", "convert"]
    key: str = ""
    value: Scalar = None
    default_value: Scalar = None
    from_attribute: str = ""
    from_context: str = ""
    pattern: str = ""
    converted_type: Literal["int", "double", "string"] | None = None

    def __post_init__(self) -> None:
        sources = (self.value is not None) + bool(self.from_attribute) + bool(self.from_context)
        if not self.key and not (self.pattern and self.action in ("delete", "hash")):
            raise ValueError("key is required")
        if self.action in _SETTERS and (sources > 1 or not (sources or self.default_value is not None)):
            raise ValueError("set exactly one of value, from_attribute and from_context")
        if self.action not in _SETTERS and sources:
            raise ValueError(f"{self.action} takes no value")
        if self.pattern and self.action in (*_SETTERS, "convert"):
            raise ValueError(f"{self.action} takes no pattern")
        if (self.action == "convert") != bool(self.converted_type):
            raise ValueError("convert and converted_type go together")
        if not Pattern(self.pattern).compiled.groupindex and self.action == "extract":
            raise ValueError("extract needs a pattern with named groups, such as (?P<name>.*)")
        if self.from_context.startswith("auth.") or self.from_context == "client.address":
            raise ValueError("from_context can only name a request header, such as metadata.x-team")


class Action:
    def __init__(self, settings: ActionSettings) -> None:
        self._settings = settings
        self._pattern = Pattern(settings.pattern) if settings.pattern else None
        self.key = settings.key
        is_by_pattern = self._pattern and settings.action != "extract"
        # A record that holds none of these has neither the key nor the source.
        self.markers = (
            None if is_by_pattern else Markers(filter(None, (settings.key, settings.from_attribute)))
        )

    def given_value(self, metadata: Metadata) -> Any:
        """What it sets, unless that is another attribute's value."""
        settings = self._settings
        sent = metadata.get(settings.from_context.lower().removeprefix("metadata."))
        return (
            ";".join(sent) if sent else settings.default_value if settings.value is None else settings.value
        )

    @property
    def adds(self) -> bool:
        return self._settings.action in ("insert", "upsert")

    def apply(self, record: Record, given: Any) -> None:
        settings, key, pattern = self._settings, self.key, self._pattern
        action = settings.action
        if action in _SETTERS:
            if action == "upsert" or (key in record.keys) == (action == "update"):
                if settings.from_attribute and settings.from_attribute in record.keys:
                    record.set(key, record.value(settings.from_attribute))
                elif given is not None:
                    record.set(key, given)
        elif action == "extract":
            if pattern and type(text := record.get(key)) is str:
                for name, found in pattern.named_groups(text).items():
                    record.set(name, found)
        elif action == "convert":
            with suppress(*FAILURES):
                if (
                    key in record
                    and (value := _CONVERSIONS[settings.converted_type or ""](record.get(key))) is not None
                ):
                    record.set(key, value)
        elif keys := [each for each in record.keys if each == key or (pattern and pattern.matches(each))]:
            if action == "delete":
                record.remove(*keys)
                return
            # A key may be repeated, and no value of it may stay readable.
            for each, attribute in zip(record.keys, record.attributes, strict=True):
                if each in keys:
                    values.write(attribute.value, _hashed(attribute.value))
            record.changed = True


def _hashed(value: Any) -> str:
    kind = values.type_of(value)
    if kind is str:
        return hashlib.sha256(value.string_value).hexdigest()
    layout = {bool: "<?", int: "<q", float: "<d"}.get(kind or list)
    return hashlib.sha256(struct.pack(layout, values.read(value))).hexdigest() if layout else ""
