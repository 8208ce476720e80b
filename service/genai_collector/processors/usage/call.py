"""What a span or log record says about a model call."""

from itertools import repeat
from typing import Any, NamedTuple

from ...genai import names
from ...genai.extraction.dialect import Dialect
from ...genai.extraction.dialect_set import DIALECTS
from ...genai.extraction.extraction import USUAL_TIERS
from ...genai.extraction.keys import Keys
from ...genai.rules.coercion import as_double
from ...genai.vendors import providers
from ...genai.vendors.usage import corrections
from ...otlp import values
from ...otlp.record import STATUS_ERROR, Record
from ...otlp.views_pb2 import Span, Value
from ...util.caching import BoundedCache, size_of_strings

_MOST_TOKENS = (1 << 32) - 1
_LONGEST_LABEL = 128
_CALLS = frozenset(
    {
        "chat",
        "generate_content",
        "text_completion",
        "embeddings",
        "chat.completions",
        "chat.streaming_completions",
    }
)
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
# Counts that have prices of their own, and what genai-prices calls them.
_SPECIAL_COUNTS = {
    names.AUDIO_INPUT_TOKENS: "input_audio_tokens",
    names.AUDIO_OUTPUT_TOKENS: "output_audio_tokens",
    names.AUDIO_CACHE_READ_TOKENS: "cache_audio_read_tokens",
    names.IMAGE_INPUT_TOKENS: "input_image_tokens",
    names.IMAGE_OUTPUT_TOKENS: "output_image_tokens",
    names.IMAGE_CACHE_READ_TOKENS: "cache_image_read_tokens",
    names.ONE_HOUR_CACHE_TOKENS: "cache_write_1h_tokens",
    names.WEB_SEARCHES: "web_searches",
}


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
    # Empty for a report that only adds details to another.
    outcome: str
    tokens: Tokens
    # Whether the emitter gave the counts that a price needs.
    has_counts: bool
    # Those that are not zero, by their names in genai-prices.
    special_counts: dict[str, int]
    # Empty for the usual one.
    service_tier: str
    # The emitter says `openai`, of a server that is not known to be OpenAI's.
    may_be_another_server: bool
    # As the sender gave it.
    cost: float | None
    # Unix nanoseconds. A log record has only an end.
    start: int
    end: int


class _Layout(NamedTuple):
    """Where a record's facts are among its attributes. Emitters repeat a few layouts."""

    labels: list[int | None]
    # By attribute.
    tokens: dict[str, int]
    special_counts: dict[str, int]
    service_tier: int | None
    response_id: int | None
    cost: int | None
    has_error: bool
    has_address: bool
    announces_call: bool
    dialects: list[Dialect]


def _layout(in_order: tuple[str, ...]) -> _Layout:
    keys, places = Keys(in_order), {key: place for place, key in enumerate(in_order)}
    dialects = [dialect for dialect in DIALECTS if dialect.matches(keys)]
    # For a pipeline with no `normalize`.
    for key, target in (alias for dialect in dialects for alias in dialect.aliases_in(keys)):
        places.setdefault(target, places[key])
    # The tier that served the call counts before the one that was asked for.
    tiers = sorted((key for key in places if key.endswith("service_tier")), key=lambda key: "request" in key)
    return _Layout(
        list(map(places.get, _LABEL_KEYS)),
        {key: places[key] for key in _TOKEN_KEYS if key in places},
        {name: places[key] for key, name in _SPECIAL_COUNTS.items() if key in places},
        places[tiers[0]] if tiers else None,
        places.get(names.RESPONSE_ID),
        places.get(names.COST_USD),
        "error.type" in places,
        keys.any_of(*providers.ADDRESS_KEYS),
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
    is_known = operation in _CALLS
    if not is_known and _is_wrapper(record, layout, operation):
        return None
    counts, failed = _counts(layout.tokens, attributes), layout.has_error
    if len(counts) > 2:
        counts |= corrections(counts.get, None, cache_is_beside=False)
    if type(message) is Span:
        start, end = message.start_time_unix_nano, message.end_time_unix_nano
        failed = failed or message.status.code == STATUS_ERROR
        # With no operation, a model alone may be that of a step around the call.
        if not is_known and not (counts or (not operation and (request_model or response_model))):
            return None
    else:
        start, end = 0, message.time_unix_nano
        # Most log records are single messages of a call.
        if not any(counts.values()) and not (is_known and failed):
            return None
        if any(message.span_id) and not (operation or request_model or response_model):
            return _details(counts, end)
    if outcome not in _REQUESTED_STOPS:
        outcome = "error" if failed else "ok"
    if outcome == "ok" and layout.announces_call:
        return None
    if outcome == "error" and not counts.get(names.OUTPUT_TOKENS):
        counts = {}  # A refused request is not billed. Its input tokens are the emitter's own estimate.
    address = providers.address_in(record.get) if layout.has_address else ""
    provider = providers.conventional(provider, address) or ""
    tier = "" if layout.service_tier is None else label(attributes[layout.service_tier].value).lower()
    return ModelCall(
        operation,
        provider,
        request_model,
        response_model,
        "" if layout.response_id is None else label(attributes[layout.response_id].value),
        outcome,
        Tokens._make(map(counts.get, _TOKEN_KEYS, repeat(0))),
        bool(counts.get(names.INPUT_TOKENS)) and (names.OUTPUT_TOKENS in counts or operation == "embeddings"),
        layout.special_counts
        and {key: count for key, count in _counts(layout.special_counts, attributes).items() if count},
        "" if tier in USUAL_TIERS else tier,
        provider == "openai" and bool(address) and not providers.at(address),
        None if layout.cost is None else _amount(attributes[layout.cost].value),
        start,
        end,
    )


def _details(counts: dict[str, int], time: int) -> ModelCall:
    """A log line that names no model only adds to what its span says of the call."""
    tokens = Tokens._make(map(counts.get, _TOKEN_KEYS, repeat(0)))._replace(input=0, output=0)
    return ModelCall("", "", "", "", "", "", tokens, False, {}, "", False, None, 0, time)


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


def _counts(places: dict[str, int], attributes: list[Any]) -> dict[str, int]:
    counts = {}
    for key, place in places.items():
        value = attributes[place].value
        count = value.int_value or _amount(value)
        if count is not None and 0 <= count <= _MOST_TOKENS:
            counts[key] = int(count)
    return counts


def service_of(record: Record) -> str:
    return label(record.resource.value("service.name"))
