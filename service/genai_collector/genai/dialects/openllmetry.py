"""OpenLLMetry: `gen_ai.prompt.N.*` and `gen_ai.completion.N.*` in older releases, and its own span kinds."""

from typing import Any

from ...util.lockstep import Phases
from .. import names
from ..extraction import embedded, observations, repeated
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction
from ..extraction.keys import Indexed, Keys, Layout
from ..extraction.messages import blocks_or_text, parsed_or_text, with_parts, with_role
from ..vendors import content_blocks
from ..vendors.fields import Fields, objects, take

_REQUEST_TYPE = "llm.request.type"
_SPAN_KIND = "traceloop.span.kind"
_JAVASCRIPT = "@traceloop/"
_OPERATIONS = {"chat": "chat", "completion": "text_completion", "embedding": "embeddings"}
_SCHEMA_KEYS = ("parameters", "input_schema", "arguments")
_FUNCTION_CALL = {"function_call.name": "name", "function_call.arguments": "arguments"}
_ALIASES = {
    "llm.usage.reasoning_tokens": names.REASONING_TOKENS,
    "llm.response.finish_reason": names.FINISH_REASONS,
    "llm.response.stop_reason": names.FINISH_REASONS,
}


def _read(extraction: Extraction) -> Phases:
    _read_entity(extraction)
    prompt, completion = (
        extraction.keys.indexed("gen_ai.prompt"),
        extraction.keys.indexed("gen_ai.completion"),
    )
    operation = _OPERATIONS.get(str(extraction.get(_REQUEST_TYPE)))
    # The Anthropic instrumentation calls every request a completion.
    if operation == "text_completion" and (
        extraction.source.name.endswith(".chat") or any("role" in entry for entry in prompt.entries)
    ):
        operation = "chat"
    extraction.offer(names.OPERATION_NAME, operation)
    if prompt.entries and operation != "embeddings" and extraction.wants(names.INPUT_MESSAGES):
        messages = _prompt(extraction, prompt)
        yield
        extraction.offer(names.INPUT_MESSAGES, messages, *prompt.keys)
    yield
    if completion.entries and (
        extraction.wants(names.OUTPUT_MESSAGES) or extraction.lacks(names.FINISH_REASONS)
    ):
        answers = _messages(extraction.fill(completion.entries), "assistant")
        yield
        extraction.offer_output(answers, *completion.keys)
    yield
    offer_indexed_tools(extraction, "llm.request.functions")
    if b"summary_text" in (extraction.source.text(names.OUTPUT_MESSAGES) or b""):
        _unpack_summaries(extraction)
    if extraction.source.scope_name.startswith(_JAVASCRIPT):
        embedded.unpack(extraction)


def _read_entity(extraction: Extraction) -> None:
    kind = extraction.get(_SPAN_KIND)
    if kind == "agent":
        extraction.offer(names.OPERATION_NAME, "invoke_agent")
        extraction.offer(names.AGENT_NAME, extraction.get("traceloop.entity.name"))
    elif kind == "tool":
        extraction.offer(names.OPERATION_NAME, "execute_tool")
        extraction.offer(names.TOOL_NAME, extraction.get("traceloop.entity.name"))
    if extraction.value(names.OPERATION_NAME) == "execute_tool":
        observations.offer_tool_call(extraction, "traceloop.entity.input", "traceloop.entity.output")


def offer_indexed_tools(extraction: Extraction, prefix: str) -> None:
    repeated.offer_spread_tools(extraction, prefix, _tools)


def _tools(extraction: Extraction, entries: list[Layout]) -> tuple[list[Any], list[str]]:
    tools, origins = [], []
    for layout, tool in zip(entries, extraction.fill(entries), strict=True):
        if "name" not in tool:
            continue
        schema_key = next(filter(tool.__contains__, _SCHEMA_KEYS), "")
        if type(schema := parsed_or_text(tool.pop(schema_key, None))) is dict:
            tool["parameters"] = schema
        tools.append(tool)
        origins += [
            key
            for name, key in layout.items()
            if type(key) is str and (name != schema_key or "parameters" in tool)
        ]
    return tools, origins


def _prompt(extraction: Extraction, prompt: Indexed) -> list[Fields]:
    def starts_a_message(place: int) -> bool:
        before, entry = extraction.fill(prompt.entries[place - 1 : place + 1])
        return "role" in entry and before.get("role") != "thinking"

    return repeated.spread_messages(
        extraction, prompt, lambda entries: _messages(extraction.fill(entries), "user"), starts_a_message
    )


def _messages(entries: list[Fields], default_role: str) -> list[Fields]:
    messages: list[Fields] = []
    awaits_answer = False
    for entry in entries:
        if "content" not in entry:  # A text completion has its prompt under `user`.
            entry["content"] = take(entry, str, "user")
        is_further_call = False
        if not _FUNCTION_CALL.keys().isdisjoint(entry):
            entry["function_call"] = take_function_call(entry)
            # LiteLLM numbers these by call, not by choice.
            is_further_call = "role" not in entry and entry["content"] is None
        is_thinking = entry.get("role") == "thinking"
        if is_thinking:
            entry |= {
                "role": "assistant",
                "content": [{"type": "thinking", "content": entry["content"] or ""}],
            }
        elif with_role(entry, default_role)["role"] != "tool":
            entry["content"] = blocks_or_text(entry["content"])
        message = with_parts(entry, default_role)
        if not (messages and (is_further_call or awaits_answer) and _join(messages[-1], message)):
            messages.append(message)
        awaits_answer = is_thinking
    return messages


def _join(first: Fields, second: Fields) -> bool:
    """Make two messages one, unless they disagree on a field."""
    fields = {key: value for key, value in second.items() if key != "parts"}
    if any(first.get(key, value) != value for key, value in fields.items()):
        return False
    first["parts"] += second["parts"]
    first |= fields
    return True


def take_function_call(entry: Fields) -> Fields:
    return {field: entry.pop(key) for key, field in _FUNCTION_CALL.items() if key in entry}


def _unpack_summaries(extraction: Extraction) -> None:
    """Newer releases write the reasoning of the Responses API as the JSON of its list of summaries."""
    messages, changed = extraction.value(names.OUTPUT_MESSAGES), False
    for message in objects(messages):
        parts: list[Any] = []
        for part in message["parts"] if type(message.get("parts")) is list else ():
            unpacked = _summaries(part) if type(part) is dict else None
            changed |= unpacked is not None
            parts += unpacked or [part]
        if parts:
            message["parts"] = parts
    if changed:
        extraction.revise(names.OUTPUT_MESSAGES, messages)


def _summaries(part: Fields) -> list[Fields] | None:
    if part.get("type") not in ("thinking", "reasoning"):
        return None
    summary = parsed_or_text(part.get("content"))
    if [entry.get("type") for entry in objects(summary)][:1] != ["summary_text"]:
        return None
    return content_blocks.convert({**part, "content": None, "summary": summary})


def _matches(keys: Keys) -> bool:
    return keys.any_of(_REQUEST_TYPE, _SPAN_KIND, "gen_ai.is_streaming") or any(
        keys.indexed(prefix).count
        for prefix in ("gen_ai.prompt", "gen_ai.completion", "llm.request.functions")
    )


DIALECT = Dialect(
    "openllmetry",
    ("gen_ai.", "llm.", _SPAN_KIND),
    _matches,
    _ALIASES,
    _read,
    namespaces=("traceloop.",),
    scopes=(_JAVASCRIPT,),
    input_copies=("gen_ai.prompt.[0-9]*",),
    tool_copies=("llm.request.functions.*",),
)
