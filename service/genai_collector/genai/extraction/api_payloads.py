"""Whole requests and responses of the model APIs, which some emitters record as they are."""

from typing import Any, NamedTuple

from .. import names
from ..vendors import chat_messages
from ..vendors.fields import Fields, dig, objects
from . import langchain
from .extraction import Extraction, Origin
from .messages import as_one_answer, with_parts


class ApiRequest(NamedTuple):
    model: Any
    instructions: list[Any]
    messages: list[Fields]
    tools: Any


class ApiResponse(NamedTuple):
    id: Any
    model: Any
    messages: list[Fields]
    usage: Any


def _first(dump: Any, *keys: str) -> Any:
    if type(dump) is dict:
        for key in keys:
            if value := dump.get(key):
                return value
    return None


def _listed(value: Any) -> list[Any]:
    return value if type(value) is list else [value] if value else []


def read_request(dump: Any) -> ApiRequest:
    config = _first(dump, "config", "toolConfig")
    instructions = _first(dump, "system", "instructions", "system_instruction", "systemInstruction")
    instructions = instructions or _first(config, "system_instruction", "systemInstruction")
    entries = _listed(_first(dump, "messages", "contents", "input", "prompt"))
    if len(entries) == 1 and type(entries[0]) is list:  # LangChain records a batch of one.
        entries = entries[0]
    return ApiRequest(
        _first(dump, "model", "modelId", "model_name"),
        [_instruction(entry) for entry in _listed(_first(instructions, "parts") or instructions)],
        [with_parts(langchain.message(entry) or entry, "user") for entry in entries if entry is not None],
        _first(dump, "tools", "functions") or _first(config, "tools"),
    )


def _instruction(entry: Any) -> Any:
    # Vercel takes system messages here, too. And a bare string might be taken for encoded JSON.
    text = entry.get("content") if dig(entry, "role") == "system" else entry
    return {"type": "text", "content": text} if type(text) is str else entry


def read_response(dump: Any) -> ApiResponse:
    if type(dump) is not dict:
        return ApiResponse(None, None, [], None)
    if "generations" in dump:
        return ApiResponse(*langchain.result(dump))
    finish_reason = _first(dump, "stop_reason", "stopReason", "finish_reason", "finishReason")
    if choices := _first(dump, "choices", "candidates"):
        messages = [with_parts(_choice(choice), "assistant") for choice in objects(choices)]
    elif type(dump.get("output")) is list:
        messages = as_one_answer(dump["output"])
        finish_reason = dig(dump, "incomplete_details", "reason")
    else:
        answer = _first(dump.get("output"), "message") or _first(dump, "message", "content")
        if type(answer) is list and dump.get("role") == "assistant":
            answer = {"role": "assistant", "content": answer}
        messages = [with_parts(answer, "assistant")] if _first(answer, "role", "parts") else []
    if finish_reason and messages:
        messages[0].setdefault("finish_reason", finish_reason)
    return ApiResponse(
        _first(dump, "id", "response_id", "responseId"),
        _first(dump, "model", "model_version", "modelVersion"),
        messages,
        _first(dump, "usage", "usage_metadata", "usageMetadata"),
    )


def _choice(choice: Fields) -> Fields:
    # Log probabilities can be many times the size of the message, and they stay in the dump.
    kept = ("message", "content", "text", "finish_reason", "finishReason")
    return chat_messages.from_choice({key: choice[key] for key in kept if key in choice})


def offer_request(extraction: Extraction, dump: Any, *origins: Origin) -> None:
    request = read_request(dump)
    extraction.offer(names.REQUEST_MODEL, request.model)
    extraction.offer(names.SYSTEM_INSTRUCTIONS, request.instructions or None, *origins)
    extraction.offer(names.INPUT_MESSAGES, request.messages, *origins)
    extraction.offer(names.TOOL_DEFINITIONS, request.tools)


def offer_response(extraction: Extraction, response: ApiResponse) -> None:
    """Offer everything but the usage."""
    extraction.offer(names.RESPONSE_ID, response.id)
    extraction.offer(names.RESPONSE_MODEL, response.model)
    extraction.offer_output(response.messages)
