"""The rules, for applications that want the target shape before they export."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, Unpack, cast

from ..util import jsontext
from . import names
from .rules import general
from .rules.coercion import coerce
from .rules.general import NullScope
from .rules.rewriter import Rewriter
from .rules.spelling import SpellingName
from .schema import MessagePart, OutputMessage, ToolDefinition

# JSON text, or a value that `json.dumps` could write.
type Json = str | bytes | Mapping[str, Any] | Sequence[Any]
type AttributeValue = str | int | float | list[str]


class Call(TypedDict, total=False):
    """What is known of one model call."""

    operation_name: str | None
    provider_name: str | None
    request_model: str | None
    response_model: str | None
    response_id: str | None
    conversation_id: str | None
    agent_id: str | None
    agent_name: str | None
    system_instructions: Json | None
    tool_definitions: Json | None
    input_messages: Json | None
    output_messages: Json | None
    finish_reasons: Sequence[str] | None
    input_tokens: int | None
    output_tokens: int | None
    cache_read_input_tokens: int | None
    cache_creation_input_tokens: int | None
    reasoning_tokens: int | None
    cost_usd: float | None


_ATTRIBUTE_OF = {
    "operation_name": names.OPERATION_NAME,
    "provider_name": names.PROVIDER_NAME,
    "request_model": names.REQUEST_MODEL,
    "response_model": names.RESPONSE_MODEL,
    "response_id": names.RESPONSE_ID,
    "conversation_id": names.CONVERSATION_ID,
    "agent_id": names.AGENT_ID,
    "agent_name": names.AGENT_NAME,
    "system_instructions": names.SYSTEM_INSTRUCTIONS,
    "tool_definitions": names.TOOL_DEFINITIONS,
    "input_messages": names.INPUT_MESSAGES,
    "output_messages": names.OUTPUT_MESSAGES,
    "finish_reasons": names.FINISH_REASONS,
    "input_tokens": names.INPUT_TOKENS,
    "output_tokens": names.OUTPUT_TOKENS,
    "cache_read_input_tokens": names.CACHE_READ_TOKENS,
    "cache_creation_input_tokens": names.CACHE_CREATION_TOKENS,
    "reasoning_tokens": names.REASONING_TOKENS,
    "cost_usd": names.COST_USD,
}


def normalize_messages(
    messages: Json, *, spelling: SpellingName = "canonical", strip_nulls: NullScope = "envelope"
) -> list[OutputMessage]:
    """Input or output messages of any known vendor, in the target shape. Raises `Unreadable`.

    `messages` is not changed, but the result may share objects with it.
    """
    return _normalize(names.OUTPUT_MESSAGES, messages, Rewriter(spelling, strip_nulls))


def normalize_system_instructions(
    instructions: Json, *, spelling: SpellingName = "canonical", strip_nulls: NullScope = "envelope"
) -> list[MessagePart]:
    """Plain text or a vendor's blocks, as parts. Raises `Unreadable`."""
    return _normalize(names.SYSTEM_INSTRUCTIONS, instructions, Rewriter(spelling, strip_nulls))


def normalize_tool_definitions(tools: Json, *, strip_nulls: NullScope = "envelope") -> list[ToolDefinition]:
    """Tools as any known vendor defines them, in the target shape. Raises `Unreadable`."""
    return _normalize(names.TOOL_DEFINITIONS, tools, Rewriter(strip_nulls=strip_nulls))


def to_attributes(
    call: Call | None = None,
    /,
    *,
    spelling: SpellingName = "canonical",
    strip_nulls: NullScope = "envelope",
    **fields: Unpack[Call],
) -> dict[str, AttributeValue]:
    """Flat attributes for `span.set_attributes`, from a `Call`, from keywords, or from both.

    None is left out, finish reasons stay a list, and messages and tools become JSON in the target shape.
    Raises TypeError for an unknown field, and ValueError for a value that its attribute cannot hold.
    """
    rewriter = Rewriter(spelling, strip_nulls)
    attributes: dict[str, AttributeValue] = {}
    for field, value in {**(call or {}), **fields}.items():
        if field not in _ATTRIBUTE_OF:
            raise TypeError(f"unknown field {field!r} (choices: {', '.join(_ATTRIBUTE_OF)})")
        if value is None:
            continue
        key = _ATTRIBUTE_OF[field]
        if key in names.MESSAGE_ATTRIBUTES:
            attributes[key] = jsontext.dumps(_normalize(key, cast(Json, value), rewriter)).decode()
        elif (typed := coerce(key, value)) is not None:
            attributes[key] = typed
        else:
            raise ValueError(f"{field} cannot be {value!r}")
    return attributes


def _normalize(attribute: str, value: Json, rewriter: Rewriter) -> list[Any]:
    parsed: Any
    if isinstance(value, str | bytes):
        parsed = general.parse(attribute, value)
    elif isinstance(value, Mapping):
        parsed = dict(value)
    else:
        parsed = list(value) if isinstance(value, Sequence) else value
    return cast(list[Any], rewriter.value(attribute, parsed, []))
