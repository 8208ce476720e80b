"""What a statement can name: the contexts, the fields of each, and the enums."""

from collections.abc import Callable, Mapping, MutableMapping
from operator import attrgetter
from typing import Any, NamedTuple

from ..otlp import points, values
from ..otlp.batch import Metadata
from ..otlp.record import Header, Record
from .datatypes import Attributes, Time, attribute_text, storable
from .errors import EvaluationError

# Each context, and those above it whose fields it can use too.
CONTEXTS = {
    "resource": ("resource",),
    "scope": ("scope", "resource"),
    "span": ("span", "scope", "resource"),
    "spanevent": ("spanevent", "span", "scope", "resource"),
    "log": ("log", "scope", "resource"),
    "metric": ("metric", "scope", "resource"),
    "datapoint": ("datapoint", "metric", "scope", "resource"),
}
# From the highest to the lowest.
CONTEXTS_OF = {
    "traces": ("resource", "scope", "span", "spanevent"),
    "logs": ("resource", "scope", "log"),
    "metrics": ("resource", "scope", "metric", "datapoint"),
}
OTHER_NAMES = {"instrumentation_scope": "scope"}

_SPAN_KINDS = ("Unspecified", "Internal", "Server", "Client", "Producer", "Consumer")
_SEVERITIES = [
    f"{level}{step}"
    for level in ("TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL")
    for step in ("", 2, 3, 4)
]
ENUMS = {
    f"{prefix}_{name.upper()}": number
    for prefix, names in {
        "SPAN_KIND": _SPAN_KINDS,
        "STATUS_CODE": ("UNSET", "OK", "ERROR"),
        "SEVERITY_NUMBER": ("UNSPECIFIED", *_SEVERITIES),
        "METRIC_DATA_TYPE": ("NONE", *points.POINT_TYPES),
        "AGGREGATION_TEMPORALITY": ("UNSPECIFIED", "DELTA", "CUMULATIVE"),
        "FLAG": ("NONE", "NO_RECORDED_VALUE"),
    }.items()
    for number, name in enumerate(names)
}


class Item:
    """What a statement is run on. `record` is a span, a log record or a metric, and `part` an event or a point."""

    __slots__ = ("cache", "metadata", "part", "record", "scope")

    def __init__(self, metadata: Metadata, scope: Header, record: Any = None, part: Any = None) -> None:
        self.metadata = metadata
        self.scope = scope
        self.record: Record = record
        self.part: Record = part
        self.cache: dict[str, Any] = {}


RECORD_OF: dict[str, Callable[[Item], Record]] = {
    "resource": attrgetter("scope.parent.record"),
    "scope": attrgetter("scope.record"),
    **dict.fromkeys(("span", "log", "metric"), attrgetter("record")),
    **dict.fromkeys(("spanevent", "datapoint"), attrgetter("part")),
}


class Field(NamedTuple):
    get: Callable[[Any], Any]
    # None if it can only be read.
    set: Callable[[Any, Any], None] | None = None
    takes_keys: bool = False


def _plain(
    name: str,
    kind: type,
    read: Callable[[Any], Any] | None = None,
    write: Callable[[Any], Any] | None = None,
    holder: Callable[[Record], Any] = attrgetter("message"),
) -> Field:
    """A field of the message. Some kinds of point lack it."""

    def get(record: Record) -> Any:
        value = getattr(holder(record), name, None)
        return read(value) if read and value is not None else value

    def set_to(record: Record, value: Any) -> None:
        if value is None and kind is str and not write:
            value = ""
        if type(value) is not kind:
            raise EvaluationError(f"{name} cannot take a value of this type")
        if hasattr(message := holder(record), name):
            setattr(message, name, write(value) if write else value)
            record.changed = True

    return Field(get, set_to)


def _numbers(*names: str) -> dict[str, Field]:
    return {name: _plain(name, int) for name in names}


def _texts(*names: str) -> dict[str, Field]:
    return {name: _plain(name, str) for name in names}


def _times(*names: str) -> dict[str, Field]:
    fields = {name: _plain(f"{name}_unix_nano", Time, Time) for name in names}
    return fields | _numbers(*(f"{name}_unix_nano" for name in names))


def _id(name: str, size: int) -> dict[str, Field]:
    def checked(value: bytes) -> bytes:
        if len(value) != size:
            raise EvaluationError(f"{name} has {size} bytes")
        return value if any(value) else b""

    return {
        name: _plain(name, bytes, lambda held: held or bytes(size), checked),
        f"{name}.string": _plain(
            name, str, lambda held: (held or bytes(size)).hex(), lambda text: checked(bytes.fromhex(text))
        ),
    }


def _kind(spell: Callable[[str], str]) -> Field:
    names = list(map(spell, _SPAN_KINDS))
    return _plain("kind", str, lambda kind: names[kind] if 0 <= kind < len(names) else "", names.index)


def _set_attributes(record: Record, value: Any) -> None:
    if type(value) is Attributes and value.record is record:
        return
    if not isinstance(value, Mapping):
        raise EvaluationError("attributes can only be set to a map")
    members = storable(value)
    record.remove(*record.keys)
    Attributes(record).update(members)


def _set_body(record: Record, value: Any) -> None:
    values.write(record.message.body, storable(value))
    record.changed = True


def _metric_data(record: Record) -> Any:
    kind = points.type_of(record)
    return getattr(record.message, kind) if kind else None


def _data_of(*kinds: str) -> Callable[[Record], Any]:
    return lambda record: _metric_data(record) if points.type_of(record) in kinds else None


def _trace_state(record: Record) -> dict[str, str]:
    return {
        key: value
        for key, _, value in (each.strip().partition("=") for each in record.message.trace_state.split(","))
    }


_ATTRIBUTES = Field(Attributes, _set_attributes, takes_keys=True)
_WITH_ATTRIBUTES = {"attributes": _ATTRIBUTES, **_numbers("dropped_attributes_count")}
_IDS = _id("trace_id", 16) | _id("span_id", 8)
_STATUS = attrgetter("message.status")

# By context. Each takes the context's record.
FIELDS: dict[str, dict[str, Field]] = {
    "resource": _WITH_ATTRIBUTES,
    "scope": _WITH_ATTRIBUTES | _texts("name", "version"),
    "span": {
        **_WITH_ATTRIBUTES,
        **_IDS,
        **_id("parent_span_id", 8),
        **_texts("name", "trace_state"),
        **_times("start_time", "end_time"),
        **_numbers("kind", "flags", "dropped_events_count", "dropped_links_count"),
        "trace_state[]": Field(_trace_state, takes_keys=True),
        "kind.string": _kind(str),
        "kind.deprecated_string": _kind(lambda name: f"SPAN_KIND_{name.upper()}"),
        "status.code": _plain("code", int, holder=_STATUS),
        "status.message": _plain("message", str, holder=_STATUS),
        # For `Len`.
        "events": Field(lambda span: [None] * len(span.message.events)),
        "links": Field(lambda span: [None] * len(span.message.links)),
    },
    "spanevent": _WITH_ATTRIBUTES | _texts("name") | _times("time"),
    "log": {
        **_WITH_ATTRIBUTES,
        **_IDS,
        **_times("time", "observed_time"),
        **_numbers("severity_number", "flags"),
        **_texts("severity_text"),
        "event_name": _plain("name", str),
        "body": Field(attrgetter("body"), _set_body, takes_keys=True),
        "body.string": Field(lambda log: attribute_text(log.body), _set_body),
    },
    "metric": {
        **_texts("name", "description", "unit"),
        "metadata": _ATTRIBUTES,
        "type": Field(lambda metric: ("", *points.POINT_TYPES).index(points.type_of(metric))),
        "aggregation_temporality": _plain(
            "aggregation_temporality", int, holder=_data_of("sum", "histogram", "exponential_histogram")
        ),
        "is_monotonic": _plain("is_monotonic", bool, holder=_data_of("sum")),
        "data_points": Field(lambda metric: [None] * len(getattr(_metric_data(metric), "data_points", ()))),
    },
    "datapoint": {
        "attributes": _ATTRIBUTES,
        **_times("start_time", "time"),
        **_numbers("value_int", "count", "flags"),
        **{name: _plain(name, float) for name in ("value_double", "sum")},
    },
}


def _set_cache(item: Item, value: Any) -> None:
    if not isinstance(value, Mapping):
        raise EvaluationError("the cache can only be set to a map")
    item.cache = item.cache if value is item.cache else storable(value)


class _Headers(dict[str, Any]):
    def get(self, name: str, default: Any = None) -> Any:
        return super().get(name.lower(), default)


# These take the item.
CACHE = Field(attrgetter("cache"), _set_cache, takes_keys=True)
OF_THE_REQUEST = {
    "request": Field(
        lambda item: _Headers({name: sent[0] for name, sent in item.metadata.items()}), takes_keys=True
    ),
    **dict.fromkeys(
        ("otelcol.client.metadata", "otelcol.grpc.metadata"),
        Field(lambda item: _Headers(item.metadata), takes_keys=True),
    ),
}
SCHEMA_URLS = {
    "resource": Field(attrgetter("scope.parent.message.schema_url")),
    "scope": Field(attrgetter("scope.message.schema_url")),
}


def look_up(value: Any, keys: list[Any]) -> Any:
    for key in keys:
        if isinstance(value, Mapping) and type(key) is str:
            if key not in value and not isinstance(value, _Headers):
                return None
            value = value.get(key)
        elif type(value) is list and type(key) is int and 0 <= key < len(value):
            value = value[key]
        else:
            raise EvaluationError("this value has no such index")
    return value


def stored_in(holder: Any, keys: list[Any], value: Any) -> Any:
    """`holder` with `value` at `keys`. Maps that are missing on the way are made."""
    if not keys:
        return value
    key, *rest = keys
    if holder is None:
        holder = {} if type(key) is str else [None] * (key + 1 if type(key) is int and key < 1024 else 0)
    if isinstance(holder, MutableMapping) and type(key) is str:
        holder[key] = stored_in(holder.get(key), rest, value) if rest else value
    elif type(holder) is list and type(key) is int and 0 <= key < len(holder):
        holder[key] = stored_in(holder[key], rest, value)
    else:
        raise EvaluationError("this value has no such index")
    return holder
