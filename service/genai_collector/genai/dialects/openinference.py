"""OpenInference: messages spread over `llm.input_messages.N.*`, beside dumps of the request and response.

The dumps often hold more (reasoning, audio, documents, what the SDK's limit dropped), so they are preferred
where they are understood.
"""

import re
from typing import Any

from .. import blocks, names
from ..fields import Fields, dig, objects, take
from ..rules import PART_TYPES
from . import dumps, langchain, providers
from .keys import Indexed
from .messages import parsed_or_text, with_role
from .reading import Dialect, Reading

_KIND = "openinference.span.kind"
_OPERATIONS = {
    "LLM": "chat",
    "EMBEDDING": "embeddings",
    "TOOL": "execute_tool",
    "AGENT": "invoke_agent",
    "RETRIEVER": "retrieval",
}
_ALIASES = {
    "llm.request.model_name": names.REQUEST_MODEL,
    "embedding.model_name": names.REQUEST_MODEL,
    "llm.response.model_name": names.RESPONSE_MODEL,
    "llm.token_count.prompt": names.INPUT_TOKENS,
    "llm.token_count.completion": names.OUTPUT_TOKENS,
    "llm.token_count.prompt_details.cache_read": names.CACHE_READ_TOKENS,
    "llm.token_count.prompt_details.cache_write": names.CACHE_CREATION_TOKENS,
    "llm.token_count.completion_details.reasoning": names.REASONING_TOKENS,
    "agent.name": names.AGENT_NAME,
    "tool.name": names.TOOL_NAME,
    "tool.description": names.TOOL_DESCRIPTION,
    "tool.id": names.TOOL_CALL_ID,
    "tool_call.id": names.TOOL_CALL_ID,
}
# Names, in a request, of what some instrumentations leave out of the indexed keys.
_OFTEN_LEFT_OUT = re.compile(
    rb'"(?:reasoning|thinking|thought|redacted|refusal"(?!: ?null)|image"|input_[aif]|audio|video|file|document'
    rb"|inline|media|functions)"
)
# The SDKs keep 128 attributes by default.
_NEAR_ATTRIBUTE_LIMIT = 120


def _read(reading: Reading) -> None:
    kind = str(reading.get(_KIND) or "LLM").upper()
    is_completion = "llm.input_messages.0.message.role" not in reading.keys and reading.keys.any_of(
        "llm.prompts", "llm.prompts.0.prompt.text"
    )
    reading.offer(names.OPERATION_NAME, "text_completion" if is_completion else _OPERATIONS.get(kind))
    # Other conventions read this key too, so it is never removed.
    reading.offer(names.CONVERSATION_ID, reading.get("session.id"))
    if kind == "TOOL":
        _read_tool_span(reading)
        return
    _read_provider(reading)
    _read_input(reading, has_dump=kind == "LLM")
    _read_output(reading, has_dump=kind == "LLM")
    _read_tools(reading)
    _read_models(reading)


def _read_provider(reading: Reading) -> None:
    provider, system = (providers.conventional(reading.get(key)) for key in ("llm.provider", "llm.system"))
    if provider == "gcp.gen_ai" and system == "gcp.vertex_ai":
        provider = system
    reading.offer(names.PROVIDER_NAME, provider, "llm.provider")
    reading.offer(names.PROVIDER_NAME, system, "llm.system")


def _read_models(reading: Reading) -> None:
    for key in ("llm.invocation_parameters", "embedding.invocation_parameters"):
        if key in reading.keys and reading.lacks(names.REQUEST_MODEL):
            parameters = reading.json(key)
            reading.offer(names.REQUEST_MODEL, dig(parameters, "model") or dig(parameters, "model_name"))
    # This is the model that answered, if one did.
    model = reading.get("llm.model_name")
    if not (reading.lacks(names.OUTPUT_MESSAGES) and reading.lacks(names.OUTPUT_TOKENS)):
        reading.offer(names.RESPONSE_MODEL, model, "llm.model_name")
        reading.offer(names.REQUEST_MODEL, model)
    else:
        reading.offer(names.REQUEST_MODEL, model, "llm.model_name")


def _read_tool_span(reading: Reading) -> None:
    reading.offer(names.TOOL_CALL_ARGUMENTS, reading.get("input.value"), "input.value")
    output = reading.get("output.value")
    message = langchain.message(parsed_or_text(output)) if '"tool_call_id"' in str(output) else None
    if message:
        reading.offer(names.TOOL_CALL_ID, message.get("tool_call_id"))
        reading.offer(names.TOOL_CALL_RESULT, message.get("content"))
    else:
        reading.offer(names.TOOL_CALL_RESULT, output, "output.value")


def _read_tools(reading: Reading) -> None:
    tools = reading.keys.indexed("llm.tools")
    if tools.entries and reading.wants(names.TOOL_DEFINITIONS):
        keys = [key for entry in tools.entries if type(key := entry.get("json_schema")) is str]
        readable = {key: tool for key in keys if type(tool := reading.json(key)) is dict}
        reading.offer(names.TOOL_DEFINITIONS, list(readable.values()), *readable)


def _dump(reading: Reading, key: str) -> Any:
    return reading.json(key) if (reading.source.text(key) or b"").startswith(b"{") else None


def _read_input(reading: Reading, has_dump: bool) -> None:
    indexed = reading.keys.indexed("llm.input_messages")
    if has_dump and reading.lacks(names.INPUT_MESSAGES) and _dump_may_add(reading, indexed):
        request = dumps.read_request(_dump(reading, "input.value"))
        reading.offer(names.REQUEST_MODEL, request.model)
        if len(objects(request.tools)) > len(reading.keys.indexed("llm.tools").entries):
            reading.offer(names.TOOL_DEFINITIONS, request.tools)
        # The indexed keys have the instructions as the first message, too.
        system = [{"role": "system", "parts": request.instructions}] if request.instructions else []
        _offer_if_richer(reading, names.INPUT_MESSAGES, system + request.messages, indexed, "user")
    if indexed.entries and reading.wants(names.INPUT_MESSAGES):
        reading.offer(names.INPUT_MESSAGES, _messages(reading, indexed, "user"), *indexed.keys)
    _read_texts(reading, names.INPUT_MESSAGES, "llm.prompts", "prompt.text", "user")


def _dump_may_add(reading: Reading, indexed: Indexed) -> bool:
    return (
        not indexed.entries
        or indexed.has_gaps
        or "role" not in indexed.entries[0]
        or len(reading.keys.counts) >= _NEAR_ATTRIBUTE_LIMIT
        or _OFTEN_LEFT_OUT.search(reading.source.text("input.value") or b"") is not None
    )


def _read_output(reading: Reading, has_dump: bool) -> None:
    indexed = reading.keys.indexed("llm.output_messages")
    response = dumps.read_response(_dump(reading, "output.value") if has_dump else None)
    reading.offer(names.RESPONSE_ID, response.id)
    reading.offer(names.RESPONSE_MODEL, response.model)
    reading.offer_usage(response.usage)
    # The span's own key has room for only one choice's reason.
    reasons = [message.get("finish_reason") for message in response.messages]
    if len(reasons) > 1:
        reading.offer(names.FINISH_REASONS, reasons)
    reading.offer(names.FINISH_REASONS, reading.get("llm.finish_reason"), "llm.finish_reason")
    reading.offer(names.FINISH_REASONS, reasons)
    if reading.lacks(names.OUTPUT_MESSAGES):
        _offer_if_richer(
            reading,
            names.OUTPUT_MESSAGES,
            reading.with_finish_reason(response.messages),
            indexed,
            "assistant",
        )
    if indexed.entries and reading.wants(names.OUTPUT_MESSAGES):
        answers = reading.with_finish_reason(_messages(reading, indexed, "assistant"))
        reading.offer(names.OUTPUT_MESSAGES, answers, *indexed.keys)
    _read_texts(reading, names.OUTPUT_MESSAGES, "llm.choices", "completion.text", "assistant")


def _read_texts(reading: Reading, target: str, prefix: str, field: str, role: str) -> None:
    """The prompts or the choices of a text completion."""
    keys = [key for entry in reading.keys.indexed(prefix).entries if type(key := entry.get(field)) is str]
    if keys:
        reading.offer(target, [{"role": role, "content": reading.get(key)} for key in keys], *keys)


def _offer_if_richer(
    reading: Reading, target: str, dumped: list[Fields], indexed: Indexed, role: str
) -> None:
    messages = reading.shaped(target, dumped)
    if messages is None:
        return
    known = _known_parts(messages)
    if len(messages) < len(indexed.entries) or not all(known):
        spread = reading.shaped(target, _messages(reading, indexed, role)) or []
        if sum(known) < sum(_known_parts(spread)):
            return
    # Frameworks dump messages that we cannot read as strings, which would pass for the user's text.
    if not indexed.entries or _first_role(reading, indexed) in (None, messages[0].get("role")):
        reading.keep(target, messages)


def _first_role(reading: Reading, indexed: Indexed) -> Any:
    key = indexed.entries[0].get("role")
    role = reading.get(key) if type(key) is str and not indexed.has_gaps else None
    return "assistant" if role == "model" else role


def _known_parts(messages: list[Fields]) -> list[int]:
    return [
        sum(
            type(kind := part.get("type")) is str and kind in PART_TYPES
            for part in objects(message.get("parts"))
        )
        for message in messages
    ]


def _messages(reading: Reading, indexed: Indexed, role: str) -> list[Fields]:
    messages = reading.fill(indexed.entries)
    for message in messages:
        if (contents := take(message, list, "contents")) is not None:
            text = take(message, str, "content")
            content = [_block(block) for block in objects(contents)]
            if text and "tool_call_id" in message:
                # Anthropic's user message can hold a tool's result beside other blocks.
                content[:0] = blocks.tool_response({"id": message.pop("tool_call_id"), "content": text})
            elif text and not any(block.get("text") == text for block in content):
                content.insert(0, text)
            message["content"] = content
        elif "tool_call_id" in message and message.get("role") == "user":
            message["role"] = "tool"
        if "tool_calls" in message:
            message["tool_calls"] = [
                _undotted(call) for call in objects(parsed_or_text(message["tool_calls"]))
            ]
        if "function_call_name" in message or "function_call_arguments_json" in message:
            message["function_call"] = {
                "name": message.pop("function_call_name", None),
                "arguments": message.pop("function_call_arguments_json", None),
            }
        with_role(message, role)
    return messages


def _undotted(fields: Fields) -> Fields:
    """`function.name` is `name`, and `image.image.url` is `url`."""
    short: Fields = {}
    for name, value in fields.items():
        last = name.rpartition(".")[2]
        short[name if last in short or last in fields else last] = value
    return short


def _block(fields: Fields) -> Fields:
    if "type" not in fields:
        owner = next((name.partition(".")[0] for name in fields if "." in name), "text")
        fields["type"] = "tool_use" if owner == "function" else owner
    if fields["type"] in ("text", "reasoning"):
        fields.setdefault("text", "")
        return fields
    return _undotted(fields)


DIALECT = Dialect(
    "openinference",
    lambda keys: (
        _KIND in keys or keys.any_under("llm.input_messages.", "llm.output_messages.", "llm.token_count.")
    ),
    _ALIASES,
    _read,
)
