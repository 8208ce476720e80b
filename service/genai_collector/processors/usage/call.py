"""What a span or log record says about a model call."""

from typing import Any, NamedTuple

from ...genai import names
from ...genai.extraction.dialect import Dialect
from ...genai.extraction.dialect_set import DIALECTS
from ...genai.extraction.keys import Keys
from ...genai.rules.coercion import as_double
from ...otlp import values
from ...otlp.record import STATUS_ERROR, Record
from ...otlp.views_pb2 import Span, Value
from ...util.caching import BoundedCache, size_of_strings

_MOST_TOKENS = (1 << 32) - 1
_LONGEST_LABEL = 128
_CALLS = frozenset({"chat", "generate_content", "text_completion", "embeddings"})
# Operations that wrap calls, and may repeat their totals, have one of these in their name.
_WRAPPERS = ("agent", "workflow", "tool", "chain", "step", "cycle", "task", "retriev", "plan", "memory")
_REQUESTED_STOPS = ("cancelled", "awaiting_user")
_LABEL_KEYS = (
    names.OPERATION_NAME,
    names.PROVIDER_NAME,
    names.REQUEST_MODEL,
    names.RESPONSE_MODEL,
    names.TERMINATION_REASON,
)
_TOKEN_KEYS = (
    names.INPUT_TOKENS,
    names.OUTPUT_TOKENS,
    names.CACHE_READ_TOKENS,
    names.CACHE_CREATION_TOKENS,
    names.REASONING_TOKENS,
)


class Tokens(NamedTuple):
    """Input includes the cached tokens, and output the reasoning."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_creation: int = 0
    reasoning: int = 0


class ModelCall(NamedTuple):
    operation: str
    provider: str
    request_model: str
    response_model: str
    response_id: str
    outcome: str
    tokens: Tokens
    # As the sender gave it.
    cost: float | None
    # Unix nanoseconds. A log record has only an end.
    start: int
    end: int


class _Layout(NamedTuple):
    """Where a record's facts are among its attributes. Emitters repeat a few layouts."""

    labels: list[int | None]
    # Each count's kind and place.
    tokens: list[tuple[int, int]]
    response_id: int | None
    cost: int | None
    has_error: bool
    announces_call: bool
    dialects: list[Dialect]


def _layout(in_order: tuple[str, ...]) -> _Layout:
    keys, places = Keys(in_order), {key: place for place, key in enumerate(in_order)}
    dialects = [dialect for dialect in DIALECTS if dialect.matches(keys)]
    # For a pipeline with no `normalize`.
    for key, target in (alias for dialect in dialects for alias in dialect.aliases.items()):
        if key in places:
            places.setdefault(target, places[key])
    return _Layout(
        list(map(places.get, _LABEL_KEYS)),
        [(kind, places[key]) for kind, key in enumerate(_TOKEN_KEYS) if key in places],
        places.get(names.RESPONSE_ID),
        places.get(names.COST_USD),
        "error.type" in places,
        any(dialect.announces_call and dialect.announces_call(keys) for dialect in dialects),
        dialects,
    )


_LAYOUTS = BoundedCache(_layout, size_of_strings, 4 << 20)


def read_call(record: Record) -> ModelCall | None:
    """None for anything but a model call: agents, workflows and tools only repeat what their calls used."""
    layout, attributes, message = _LAYOUTS[record.keys], record.attributes, record.message
    operation, provider, request_model, response_model, outcome = [
        "" if place is None else label(attributes[place].value) for place in layout.labels
    ]
    if operation not in _CALLS and _is_wrapper(record, layout, operation):
        return None
    tokens, failed = _tokens(layout, attributes), layout.has_error
    if type(message) is Span:
        start, end = message.start_time_unix_nano, message.end_time_unix_nano
        failed = failed or message.status.code == STATUS_ERROR
        if operation not in _CALLS and not (any(tokens) or request_model or response_model):
            return None
    else:
        start, end = 0, message.time_unix_nano
        # Most log records are single messages of a call.
        if not any(tokens) and not (operation in _CALLS and failed):
            return None
    if outcome not in _REQUESTED_STOPS:
        outcome = "error" if failed else "ok"
    if outcome == "ok" and layout.announces_call:
        return None
    if outcome == "error" and not tokens.output:
        # A refused request is not billed. Its input tokens are the emitter's own estimate.
        tokens = Tokens()
    response_id = "" if layout.response_id is None else label(attributes[layout.response_id].value)
    cost = None if layout.cost is None else _amount(attributes[layout.cost].value)
    return ModelCall(
        operation, provider, request_model, response_model, response_id, outcome, tokens, cost, start, end
    )


def label(value: Value) -> str:
    return value.string_value[:_LONGEST_LABEL].decode(errors="ignore")


def _is_wrapper(record: Record, layout: _Layout, operation: str) -> bool:
    for dialect in layout.dialects:
        if dialect.wraps_calls and (verdict := dialect.wraps_calls(record)) is not None:
            return verdict
    # With no operation, the name is all there is to go by.
    named = operation or record.message.name.partition(" ")[0]
    return any(word in named.lower() for word in _WRAPPERS)


def _amount(value: Value) -> float | None:
    """A finite number of zero or more, even if it was sent as text."""
    number = as_double(values.read(value)) if values.type_of(value) in (int, float, str) else None
    return None if number is None or number < 0 else number


def _tokens(layout: _Layout, attributes: list[Any]) -> Tokens:
    counts = [0] * len(_TOKEN_KEYS)
    for kind, place in layout.tokens:
        value = attributes[place].value
        if 0 < (count := value.int_value or _amount(value) or 0) <= _MOST_TOKENS:
            counts[kind] = int(count)
    input_tokens, output_tokens, cache_read, cache_creation, reasoning = counts
    # A part that is larger than its whole was left out of it.
    if cache_read + cache_creation > input_tokens:
        input_tokens += cache_read + cache_creation
    if reasoning > output_tokens:
        output_tokens += reasoning
    return Tokens(input_tokens, output_tokens, cache_read, cache_creation, reasoning)
