"""What a span or log record says about a model call."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

from ...caching import BoundedCache, size_of_strings
from ...genai import names
from ...otlp import values
from ...otlp.item import STATUS_ERROR, Item
from ...otlp.views_pb2 import Span
from ...otlp.wire import read_varint

_MOST_TOKENS = (1 << 32) - 1
_LONGEST_LABEL = 128
_CALLS = frozenset({"chat", "generate_content", "text_completion", "embeddings"})
# Operations that wrap calls, and may repeat their totals, have one of these in their name.
_WRAPPERS = ("agent", "workflow", "tool", "chain", "step", "cycle", "task", "retriev", "plan", "memory")
_REQUESTED_STOPS = ("cancelled", "awaiting_user")
_LABEL_KEYS = (
    names.OPERATION_NAME,
    names.PROVIDER_NAME,
    "gen_ai.system",
    names.REQUEST_MODEL,
    names.RESPONSE_MODEL,
    names.TERMINATION_REASON,
)
# Each under its standard name first. The others are what the conventions called it before, or call it now.
_TOKEN_KEYS = (
    (names.INPUT_TOKENS, "gen_ai.usage.prompt_tokens"),
    (names.OUTPUT_TOKENS, "gen_ai.usage.completion_tokens"),
    (names.CACHE_READ_TOKENS, "gen_ai.usage.cache_read_input_tokens"),
    (
        names.CACHE_CREATION_TOKENS,
        "gen_ai.usage.cache_write.input_tokens",
        "gen_ai.usage.cache_creation_input_tokens",
    ),
    (names.REASONING_TOKENS,),
)
_ANSWER_KEYS = (names.RESPONSE_ID, names.OUTPUT_MESSAGES, names.INPUT_TOKENS, "response_data")


class Tokens(NamedTuple):
    """Input includes the cached tokens, and output the reasoning."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_creation: int = 0
    reasoning: int = 0


class Call(NamedTuple):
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
    """Where an item's facts are among its attributes. Emitters repeat a few layouts."""

    label_keys: tuple[str, ...]
    labels: list[int]
    # Each count's kind and place, the preferred keys last.
    tokens: list[tuple[int, int]]
    response_id: int | None
    cost: int | None
    has_error: bool
    # Logfire ends a span when a stream opens, and reports the call in another when the stream ends.
    only_opens_a_stream: bool


def _layout(keys: tuple[str, ...]) -> _Layout:
    places = {key: place for place, key in enumerate(keys)}
    label_keys = tuple(key for key in _LABEL_KEYS if key in places)
    return _Layout(
        label_keys,
        [places[key] for key in label_keys],
        [(kind, places[key]) for kind, keys in enumerate(_TOKEN_KEYS) for key in keys[::-1] if key in places],
        places.get(names.RESPONSE_ID),
        places.get(names.COST_USD),
        "error.type" in places,
        "logfire.span_type" in places and "request_data" in places and places.keys().isdisjoint(_ANSWER_KEYS),
    )


_LAYOUTS = BoundedCache(_layout, size_of_strings, 4 << 20)


@lru_cache(maxsize=1024)
def _labels(keys: tuple[str, ...], *encoded: bytes) -> tuple[str, str, str, str, str]:
    found = dict(zip(keys, map(label, encoded), strict=True))
    operation, provider, system, request_model, response_model, stop = (
        found.get(key, "") for key in _LABEL_KEYS
    )
    return operation, provider or system, request_model, response_model, stop


def read_call(item: Item) -> Call | None:
    """None for anything but a model call: agents, workflows and tools only repeat what their calls used."""
    layout, attributes, message = _LAYOUTS[item.keys], item.attributes, item.message
    encoded = [attributes[place].value for place in layout.labels]
    # The cache must not keep a huge value alive.
    read = _labels if sum(map(len, encoded)) < 1024 else _labels.__wrapped__
    operation, provider, request_model, response_model, outcome = read(layout.label_keys, *encoded)
    if operation not in _CALLS and _is_wrapper(item, operation):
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
    if outcome == "ok" and layout.only_opens_a_stream:
        return None
    if outcome == "error" and not tokens.output:
        # A refused request is not billed. Its input tokens are the emitter's own estimate.
        tokens = Tokens()
    response_id = "" if layout.response_id is None else label(attributes[layout.response_id].value)
    cost = None if layout.cost is None else _amount(attributes[layout.cost].value)
    return Call(
        operation, provider, request_model, response_model, response_id, outcome, tokens, cost, start, end
    )


def label(encoded: bytes) -> str:
    text = values.text_of(encoded)
    return text[:_LONGEST_LABEL].decode(errors="ignore") if text else ""


def _is_wrapper(item: Item, operation: str) -> bool:
    if kind := label(item.encoded("openinference.span.kind")):
        return kind not in ("LLM", "EMBEDDING")
    if function := label(item.encoded("ai.operationId")):
        return ".do" not in function
    # With no operation, the name is all there is to go by.
    named = operation or item.message.name.partition(" ")[0]
    return any(word in named.lower() for word in _WRAPPERS)


def _amount(encoded: bytes) -> float | None:
    """A finite number of zero or more, even if it was sent as text."""
    if encoded[:1] not in (values.INT, values.DOUBLE, values.STRING):
        return None
    try:
        number = float(values.decode(encoded))
    except (TypeError, ValueError, RecursionError):
        return None
    return number if 0 <= number < math.inf else None


def _tokens(layout: _Layout, attributes: list[Any]) -> Tokens:
    counts = [0] * len(_TOKEN_KEYS)
    for kind, place in layout.tokens:
        encoded = attributes[place].value
        count = read_varint(encoded, 1)[0] if encoded[:1] == values.INT else _amount(encoded)
        if count is not None and count <= _MOST_TOKENS:
            counts[kind] = int(count)
    input_tokens, output_tokens, cache_read, cache_creation, reasoning = counts
    # A part that is larger than its whole was left out of it.
    if cache_read + cache_creation > input_tokens:
        input_tokens += cache_read + cache_creation
    if reasoning > output_tokens:
        output_tokens += reasoning
    return Tokens(input_tokens, output_tokens, cache_read, cache_creation, reasoning)
