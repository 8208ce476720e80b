"""OpenInference: messages spread over `llm.input_messages.N.*`, beside dumps of the request and response.

The dumps often hold more (reasoning, audio, documents, what the SDK's limit dropped), so they are preferred
where they are understood.
"""

import re
from functools import partial
from typing import Any

from ...util.lockstep import Phases
from ...util.search import contains
from .. import names
from ..extraction import api_payloads, observations, repeated
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction
from ..extraction.keys import Indexed, Layout
from ..extraction.messages import parsed_or_text, with_role
from ..extraction.source import Source
from ..parts import FIELDS
from ..vendors import chat_messages, content_blocks, frameworks, providers
from ..vendors.fields import Fields, dig, objects, take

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
    "llm.token_count.prompt_details.audio": names.AUDIO_INPUT_TOKENS,
    "llm.token_count.completion_details.audio": names.AUDIO_OUTPUT_TOKENS,
    "agent.name": names.AGENT_NAME,
    "tool.name": names.TOOL_NAME,
    "tool.description": names.TOOL_DESCRIPTION,
    "tool.id": names.TOOL_CALL_ID,
    "tool_call.id": names.TOOL_CALL_ID,
}
# Names, in a request, of what some instrumentations leave out of the indexed keys.
_OFTEN_LEFT_OUT = re.compile(
    rb'"(?:reasoning|thinking|thought|redacted|refusal"(?!: ?null)|image"|input_[aif]|audio|video|file|document'
    rb"|inline|media|functions|images)"
)
# AutoGen's message of several parts is a JSON list of texts, with this in place of each image.
_AUTOGEN_IMAGE = '"<autogen_core._image.Image object at '
# The SDKs keep 128 attributes by default.
_NEAR_ATTRIBUTE_LIMIT = 120


def _kind(span: Source) -> str:
    # LlamaIndex's step that only builds a request is labelled as a model call.
    return "CHAIN" if span.name.endswith("._prepare_chat_with_tools") else str(span.get(_KIND) or "").upper()


def _read(extraction: Extraction) -> Phases:
    kind = _kind(extraction.source) or "LLM"
    is_completion = "llm.input_messages.0.message.role" not in extraction.keys and extraction.keys.any_of(
        "llm.prompts", "llm.prompts.0.prompt.text"
    )
    extraction.offer(names.OPERATION_NAME, "text_completion" if is_completion else _OPERATIONS.get(kind))
    # Other conventions read this key too, so it is never removed.
    extraction.offer(names.CONVERSATION_ID, extraction.get("session.id"))
    if kind == "TOOL":
        observations.offer_tool_call(extraction, "input.value", "output.value")
        return
    _read_provider(extraction)
    yield from _read_input(extraction, has_dump=kind == "LLM")
    yield from _read_output(extraction, has_dump=kind == "LLM")
    repeated.offer_spread_tools(extraction, "llm.tools", _tools)
    yield
    _read_models(extraction)


def _read_provider(extraction: Extraction) -> None:
    address = providers.address_in(extraction.get)
    provider = providers.conventional(extraction.get("llm.provider"), address)
    system = providers.conventional(extraction.get("llm.system"), address)
    if provider == "gcp.gen_ai" and system == "gcp.vertex_ai":
        provider = system
    extraction.offer(names.PROVIDER_NAME, provider, "llm.provider")
    extraction.offer(names.PROVIDER_NAME, system, "llm.system")


def _read_models(extraction: Extraction) -> None:
    for key in ("llm.invocation_parameters", "embedding.invocation_parameters"):
        if key in extraction.keys and extraction.lacks(names.REQUEST_MODEL):
            parameters = extraction.json(key)
            extraction.offer(names.REQUEST_MODEL, dig(parameters, "model") or dig(parameters, "model_name"))
    # This is the model that answered, if one did.
    model = extraction.get("llm.model_name")
    if not (extraction.lacks(names.OUTPUT_MESSAGES) and extraction.lacks(names.OUTPUT_TOKENS)):
        extraction.offer(names.RESPONSE_MODEL, model, "llm.model_name")
        extraction.offer(names.REQUEST_MODEL, model)
    else:
        extraction.offer(names.REQUEST_MODEL, model, "llm.model_name")


def _tools(extraction: Extraction, entries: list[Layout]) -> tuple[list[Any], list[str]]:
    keys = [key for entry in entries if type(key := entry.get("json_schema")) is str]
    readable = {key: tool for key in keys if type(tool := extraction.json(key)) is dict}
    return list(readable.values()), list(readable)


def _dump(extraction: Extraction, key: str) -> Any:
    dump = extraction.dump(key)
    return dump if type(dump) in (dict, list) else None


def _read_input(extraction: Extraction, has_dump: bool) -> Phases:
    yield
    indexed = extraction.keys.indexed("llm.input_messages")
    if has_dump and extraction.lacks(names.INPUT_MESSAGES) and _dump_may_add(extraction, indexed):
        request = api_payloads.remembered_request(extraction, "input.value")
        request = request or api_payloads.read_request(_dump(extraction, "input.value"))
        yield
        extraction.offer(names.REQUEST_MODEL, request.model)
        if len(objects(request.tools)) > extraction.keys.indexed("llm.tools").count:
            extraction.offer(names.TOOL_DEFINITIONS, request.tools)
        # The indexed keys have the instructions as the first message, too.
        system = [{"role": "system", "parts": request.instructions}] if request.instructions else []
        _offer_if_richer(extraction, names.INPUT_MESSAGES, system + request.messages, indexed, "user")
    if indexed.count and extraction.wants(names.INPUT_MESSAGES):
        messages = _messages(extraction, indexed, "user")
        yield
        extraction.offer(names.INPUT_MESSAGES, messages, *indexed.keys)
    _read_texts(extraction, names.INPUT_MESSAGES, "llm.prompts", "prompt.text", "user")
    if "llm.prompts" in extraction.keys and extraction.lacks(names.INPUT_MESSAGES):
        api_payloads.offer_input(extraction, extraction.get("llm.prompts"), "llm.prompts")


def _dump_may_add(extraction: Extraction, indexed: Indexed) -> bool:
    return (
        not indexed.count
        or indexed.has_gaps
        or "role" not in indexed.first
        or len(extraction.keys) >= _NEAR_ATTRIBUTE_LIMIT
        or (dump := extraction.source.text("input.value") or b"").startswith(b"[")
        or contains(dump, b"Message(")
        or _OFTEN_LEFT_OUT.search(dump) is not None
    )


def _read_output(extraction: Extraction, has_dump: bool) -> Phases:
    yield
    indexed = extraction.keys.indexed("llm.output_messages")
    response = api_payloads.read_response(_dump(extraction, "output.value") if has_dump else None)
    yield
    # The Agents SDK gives every streamed chat completion this id.
    extraction.offer(names.RESPONSE_ID, None if response.id == "__fake_id__" else response.id)
    extraction.offer(names.RESPONSE_MODEL, response.model)
    extraction.offer_usage(response.usage)
    extraction.offer_service_tier(response.service_tier)
    # The span's own key has room for only one choice's reason.
    reasons = [message.get("finish_reason") for message in response.messages]
    if len(reasons) > 1:
        extraction.offer(names.FINISH_REASONS, reasons)
    extraction.offer(names.FINISH_REASONS, extraction.get("llm.finish_reason"), "llm.finish_reason")
    extraction.offer(names.FINISH_REASONS, reasons)
    yield
    if extraction.lacks(names.OUTPUT_MESSAGES):
        _offer_if_richer(
            extraction,
            names.OUTPUT_MESSAGES,
            extraction.with_finish_reason(response.messages),
            indexed,
            "assistant",
        )
    if indexed.count and extraction.wants(names.OUTPUT_MESSAGES):
        answers = extraction.with_finish_reason(_messages(extraction, indexed, "assistant"))
        extraction.offer(names.OUTPUT_MESSAGES, answers, *indexed.keys)
    _read_texts(extraction, names.OUTPUT_MESSAGES, "llm.choices", "completion.text", "assistant")
    if has_dump and extraction.lacks(names.OUTPUT_MESSAGES):
        api_payloads.offer_output(extraction, extraction.get("output.value"))
    yield


def _read_texts(extraction: Extraction, target: str, prefix: str, field: str, role: str) -> None:
    """The prompts or the choices of a text completion."""
    entries = extraction.keys.indexed(prefix).entries
    if entries and (keys := [key for entry in entries if type(key := entry.get(field)) is str]):
        extraction.offer(target, [{"role": role, "content": extraction.get(key)} for key in keys], *keys)


def _offer_if_richer(
    extraction: Extraction, target: str, dumped: list[Fields], indexed: Indexed, role: str
) -> None:
    messages = extraction.shaped(target, dumped)
    if messages is None:
        return
    if len(messages) < indexed.count or not all(map(_has_known_part, messages)):
        spread = extraction.shaped(target, _messages(extraction, indexed, role)) or []
        if _known_parts(messages) < _known_parts(spread):
            return
    # Frameworks dump messages that we cannot read as strings, which would pass for the user's text.
    if not indexed.count or _first_role(extraction, indexed) in (None, messages[0].get("role")):
        extraction.keep(target, messages)


def _first_role(extraction: Extraction, indexed: Indexed) -> Any:
    key = indexed.first.get("role")
    role = extraction.get(key) if type(key) is str and not indexed.has_gaps else None
    return chat_messages.role_of(role) if type(role) is str else role


def _has_known_part(message: Fields) -> bool:
    for part in message["parts"]:  # noqa: SIM110  It runs for each message of a history, and `any` costs more.
        if type(kind := part["type"]) is str and kind in FIELDS:
            return True
    return False


def _known_parts(messages: list[Fields]) -> int:
    kinds = [part["type"] for message in messages for part in message["parts"]]
    return sum(type(kind) is str and kind in FIELDS for kind in kinds)


def _messages(extraction: Extraction, indexed: Indexed, role: str) -> list[Fields]:
    convert = partial(_converted, extraction, role)
    return (
        repeated.spread_messages(extraction, indexed, convert) if role == "user" else convert(indexed.entries)
    )


def _converted(extraction: Extraction, role: str, entries: list[Layout]) -> list[Fields]:
    messages = extraction.fill(entries)
    for message in messages:
        if (contents := take(message, list, "contents")) is not None:
            text = take(message, str, "content")
            content = [_block(block) for block in objects(contents)]
            if text and "tool_call_id" in message:
                # Anthropic's user message can hold a tool's result beside other blocks.
                content[:0] = content_blocks.tool_response(
                    {"id": message.pop("tool_call_id"), "content": text}
                )
            elif text and not any(block.get("text") == text for block in content):
                content.insert(0, text)
            message["content"] = content
        elif "tool_call_id" in message and message.get("role") == "user":
            message["role"] = "tool"
        elif type(text := message.get("content")) is str and _AUTOGEN_IMAGE in text:
            message["content"] = parsed_or_text(text)
        if "function.0" in message or "thought" in message:
            _complete_autogen(message)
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


def _complete_autogen(message: Fields) -> None:
    if "content" in message:
        return
    keys = [key for key in message if key.startswith("function.")]
    results = objects([parsed_or_text(message.pop(key)) for key in keys])
    if results:
        message |= frameworks.autogen("tool", {"content": results})
    else:
        message["content"] = message.pop("thought", None)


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
    (_KIND, "llm.input_messages.", "llm.output_messages.", "llm.token_count."),
    aliases=_ALIASES,
    read=_read,
    namespaces=(
        "llm.",
        "openinference.",
        "input.value",
        "output.value",
        "retrieval.",
        "embedding.",
        "reranker.",
    ),
    wraps_calls=lambda span: kind not in ("LLM", "EMBEDDING") if (kind := _kind(span)) else None,
    input_copies=("input.value", "input.mime_type", "llm.input_messages.*", "llm.prompts*"),
    tool_copies=("llm.tools.*",),
)
