"""OpenLIT: the standard keys, with reasoning and tool calls beside them and input counts without the cache."""

import re
from typing import Any

from .. import names
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction
from ..extraction.source import Source
from ..vendors import content_blocks
from ..vendors.fields import Fields, objects

_REASONING = "gen_ai.content.reasoning"
_ARGUMENTS = "gen_ai.tool.args"
_SCOPE = "openlit.instrumentation."
_LIST_CONTENT = re.compile(rb'"content": ?\[')


def _read(extraction: Extraction) -> None:
    for target in (names.INPUT_MESSAGES, names.OUTPUT_MESSAGES, names.SYSTEM_INSTRUCTIONS):
        text = extraction.source.text(target)
        if target in extraction.keys and (text is None or _LIST_CONTENT.search(text)):
            _unwrap_lists(extraction, target)
    if extraction.keys.any_of(_REASONING, _ARGUMENTS):
        _complete_answer(extraction)


def _counts_cache_beside(span: Source) -> bool:
    """Anthropic's and Bedrock's counts are passed on as they came, but a framework's are inclusive."""
    library = span.scope_name.removeprefix(_SCOPE)
    if library != span.scope_name:
        return library in ("anthropic", "bedrock")
    if names.PROVIDER_NAME in span:
        return span.get(names.PROVIDER_NAME) in ("anthropic", "aws.bedrock")
    # Its log records name no provider.
    return str(span.get(names.RESPONSE_ID)).startswith("msg_")


def _unwrap_lists(extraction: Extraction, target: str) -> None:
    """A text part may hold the vendor's whole list of blocks as its content."""
    value = extraction.value(target)
    holders = [{"parts": value}] if target == names.SYSTEM_INSTRUCTIONS else objects(value)
    wrapped = [holder for holder in holders if any(map(_is_wrapper, objects(holder.get("parts"))))]
    for holder in wrapped:
        holder["parts"][:] = [new for part in holder["parts"] for new in _unwrapped(part)]
    if wrapped:
        extraction.revise(target, value)


def _is_wrapper(part: Any) -> bool:
    return (
        type(part) is dict
        and len(part) == 2
        and part.get("type") == "text"
        and type(part.get("content")) is list
    )


def _unwrapped(part: Any) -> list[Any]:
    return [new for block in part["content"] for new in _unwrapped(block)] if _is_wrapper(part) else [part]


def _complete_answer(extraction: Extraction) -> None:
    if extraction.get(names.OPERATION_NAME) == "execute_tool":
        extraction.offer(names.TOOL_CALL_ARGUMENTS, extraction.get(_ARGUMENTS), _ARGUMENTS)
        return
    messages = extraction.value(names.OUTPUT_MESSAGES)
    answer = next((message for message in objects(messages) if type(message.get("parts")) is list), None)
    if answer is None:
        return
    kinds = [part.get("type") for part in objects(answer["parts"])]
    reasoning = extraction.get(_REASONING)
    thinking = [{"type": "thinking", "content": reasoning}] if reasoning and type(reasoning) is str else []
    before = [] if "thinking" in kinds or "reasoning" in kinds else thinking
    after = [] if "tool_call" in kinds else _call(extraction)
    if before or after:
        answer["parts"] = [*before, *answer["parts"], *after]
        extraction.revise(names.OUTPUT_MESSAGES, messages)
    if thinking:
        extraction.offer(names.OUTPUT_MESSAGES, [{"role": answer.get("role"), "parts": thinking}], _REASONING)


def _call(extraction: Extraction) -> list[Fields]:
    name = extraction.get(names.TOOL_NAME)
    # Parallel calls are joined with commas, and their arguments cannot be told apart for certain.
    if not name or type(name) is not str or ", " in name:
        return []
    fields = {
        "id": extraction.get(names.TOOL_CALL_ID) or None,
        "name": name,
        "arguments": extraction.get(_ARGUMENTS),
    }
    return content_blocks.tool_call(fields)


DIALECT = Dialect(
    "openlit",
    ("gen_ai.",),
    lambda keys: (
        keys.any_of(_REASONING, _ARGUMENTS, "gen_ai.client.token.usage", "gen_ai.sdk.version")
        or keys.any_under("openlit.")
    ),
    read=_read,
    counts_cache_beside=_counts_cache_beside,
)
