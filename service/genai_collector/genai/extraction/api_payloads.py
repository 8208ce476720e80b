"""Whole requests and responses of the model APIs, which some emitters record as they are."""

from typing import Any, NamedTuple

from .. import names
from ..vendors import chat_messages, content_blocks, frameworks
from ..vendors.fields import Fields, dig, objects
from . import repeated
from .extraction import Extraction, Origin
from .messages import as_message, as_messages, as_one_answer, is_dump, latest_answer, undumped, with_parts

_CONVERSATIONS = ("messages", "contents", "input", "prompt", "chat_history", "prompts")
_MOST_WRAPPERS = 3
_OWN_TYPES = frozenset({"ai", *content_blocks.MODEL_ITEMS})
_ABOUT_A_RESPONSE = frozenset(
    {
        "id",
        "type",
        "model",
        "usage",
        "token_usage",
        "raw",
        "stop_reason",
        "stop_sequence",
        "stop_details",
        "container",
    }
    | {"context_management", "status"}
)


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
    service_tier: Any = None


def _first(dump: Any, *keys: str) -> Any:
    if type(dump) is dict:
        for key in keys:
            if value := dump.get(key):
                return value
    return None


def _listed(value: Any) -> list[Any]:
    return value if type(value) is list else [value] if value else []


def read_request(dump: Any) -> ApiRequest:
    """A vendor's request, a list of messages or one message, also inside what frameworks put around them."""
    for _ in range(_MOST_WRAPPERS):
        if (inner := _wrapped_request(dump)) is None:
            break
        dump = inner
    if type(dump) is not dict or "role" in dump:
        return ApiRequest(None, [], as_messages(_unbatched(_listed(dump))), None)
    config = _first(dump, "config", "toolConfig", "kwargs")
    instructions = _first(
        dump, "system", "instructions", "system_instruction", "systemInstruction", "system_prompt"
    )
    instructions = instructions or _first(config, "system_instruction", "systemInstruction")
    return ApiRequest(
        _first(dump, "model", "modelId", "model_name"),
        [_instruction(entry) for entry in _listed(_first(instructions, "parts") or instructions)],
        as_messages(_unbatched(_listed(_first(dump, *_CONVERSATIONS))), "user"),
        _first(dump, "tools", "functions") or _first(config, "tools"),
    )


def _wrapped_request(dump: Any) -> Any:
    if type(dump) is not dict or "messages" in dump or "contents" in dump:
        return None
    for key in ("body", "request", "json_data", "prompt", "input", "kwargs"):
        if key in dump and _first(inner := undumped(dump[key]), *_CONVERSATIONS):
            return inner
    if "args" not in dump:
        return None
    return next((each for each in _listed(dump["args"]) if type(each) in (dict, list)), None)


def _unbatched(entries: list[Any]) -> list[Any]:
    """LangChain records a batch of one."""
    return (
        entries[0]
        if len(entries) == 1 and type(entries[0]) is list and not as_message(entries[0])
        else entries
    )


def _instruction(entry: Any) -> Any:
    # Vercel takes system messages here, too. And a bare string might be taken for encoded JSON.
    text = entry.get("content") if dig(entry, "role") == "system" else entry
    return {"type": "text", "content": text} if type(text) is str else entry


def read_response(dump: Any) -> ApiResponse:
    """A vendor's or a framework's response, or the messages of one. Plain text is none."""
    if type(dump) is list:
        if len(dump) == 1 and _first(dump[0], "choices", "candidates", "output", "generations", "update"):
            return read_response(dump[0].get("update") or dump[0])
        return ApiResponse(None, None, _answers(dump), None)
    if type(dump) is not dict:
        return ApiResponse(None, None, [], None)
    if "generations" in dump:
        return _langchain_result(dump)
    own = _read_own_response(dump)
    # A framework may keep the vendor's response, which holds more than it took from there.
    raw = undumped(_first(dump, "raw", "raw_response", "rawResponse", "response", "body", "custom"))
    if (
        raw
        and _first(raw, "choices", "candidates", "output")
        and (original := _read_own_response(raw)).messages
    ):
        return original._replace(usage=original.usage or own.usage)
    return own


def _read_own_response(dump: Fields) -> ApiResponse:
    finish_reason = _first(dump, "stop_reason", "stopReason", "finish_reason", "finishReason")
    answer = _first(dump.get("output"), "message") or _first(dump, "message")
    about = dump
    if choices := _first(dump, "choices", "candidates"):
        messages = _answers([_choice(choice) for choice in objects(choices)])
    elif type(dump.get("output")) is list:
        messages, finish_reason = _answers(dump["output"]), dig(dump, "incomplete_details", "reason")
    elif type(history := _first(dump, "replies", "messages")) is list and history:
        messages = _answers(history)
        about = _first(undumped(history[-1]), "meta") or dump
    else:
        messages = _answers([answer if type(answer) is dict else _own_message(dump)])
    if finish_reason and messages:
        messages[0].setdefault("finish_reason", finish_reason)
    return ApiResponse(
        _first(dump, "id", "response_id", "responseId"),
        _first(about, "model", "model_version", "modelVersion"),
        messages,
        _first(about, "usage", "usage_metadata", "usageMetadata", "token_usage", "tokenUsage"),
        _first(dump, "service_tier"),
    )


def _own_message(dump: Fields) -> Any:
    """The message of a response that has its fields among its own."""
    if type(dump.get("content")) is dict and "parts" in dump["content"]:
        return dump["content"]
    if (
        "role" in dump
        or "kwargs" in dump
        or "additional_kwargs" in dump
        or str(dump.get("type")) in _OWN_TYPES
    ):
        return {
            key: value for key, value in dump.items() if key not in _ABOUT_A_RESPONSE or "role" not in dump
        }
    if "thought" in dump and "content" in dump:
        return frameworks.autogen("assistant", dump)
    fields = {
        "content": _first(dump, "text", "completion", "content"),
        "reasoning_content": _first(dump, "reasoningText", "reasoning"),
        "tool_calls": _first(dump, "toolCalls", "tool_calls"),
    }
    if type(fields["reasoning_content"]) is not str:
        del fields["reasoning_content"]
    return {"role": "assistant", **fields} if any(fields.values()) else None


def _answers(entries: list[Any]) -> list[Fields]:
    messages = latest_answer(as_messages(entries, "assistant" if dict in map(type, entries) else ""))
    if len(messages) < len(entries) or not entries:  # A history.
        return messages
    are_items = _first(entries[0], "type") == "message" or [
        entry for entry in objects(entries) if "type" in entry and "role" not in entry
    ]
    return as_one_answer(messages) if are_items else messages


def _langchain_result(dump: Fields) -> ApiResponse:
    messages = []
    about = _first(dump, "llm_output", "llmOutput")
    about = about if type(about) is dict else {}
    for generation in (
        generation for batch in _listed(dump["generations"]) for generation in objects(_listed(batch))
    ):
        fields = dig(generation, "message", "kwargs") or generation.get("message")
        metadata = dig(fields, "response_metadata")
        answer = as_message(generation.get("message")) or with_parts(
            {"role": "assistant", "content": generation.get("text")}, "assistant"
        )
        info = _first(generation, "generation_info", "generationInfo")
        answer["finish_reason"] = _first(info, "finish_reason") or _first(
            metadata, "finish_reason", "stop_reason"
        )
        messages.append(answer)
        about = {
            "usage_metadata": dig(fields, "usage_metadata"),
            **(metadata if type(metadata) is dict else {}),
            **about,
        }
    usage = _first(about, "token_usage", "usage", "usage_metadata", "tokenUsage")
    return ApiResponse(
        about.get("id"), _first(about, "model_name", "model"), messages, usage, about.get("service_tier")
    )


def _choice(choice: Fields) -> Fields:
    # Log probabilities can be many times the size of the message, and they stay in the dump.
    kept = ("message", "content", "text", "finish_reason", "finishReason")
    return chat_messages.from_choice({key: choice[key] for key in kept if key in choice})


def remembered_request(extraction: Extraction, key: str) -> ApiRequest | None:
    """The request in an attribute, if it is a long conversation in a trace that has had one before."""
    request: ApiRequest | None = repeated.request_in(extraction, key, read_request)
    return request


def offer_input_at(extraction: Extraction, key: str, *origins: Origin) -> None:
    """As `offer_input`, for an attribute."""
    if request := remembered_request(extraction, key):
        is_list = (extraction.source.text(key) or b"").startswith(b"[")
        offer_request(extraction, request, *(origins if is_list else ()))
    else:
        offer_input(extraction, extraction.dump(key), *origins)


def offer_request(extraction: Extraction, dump: Any, *origins: Origin) -> None:
    request = dump if type(dump) is ApiRequest else read_request(dump)
    extraction.offer(names.REQUEST_MODEL, request.model)
    extraction.offer(names.SYSTEM_INSTRUCTIONS, request.instructions or None, *origins)
    extraction.offer(names.INPUT_MESSAGES, request.messages, *origins)
    extraction.offer(names.TOOL_DEFINITIONS, request.tools)


def offer_response(extraction: Extraction, response: ApiResponse) -> None:
    """Offer everything but the usage."""
    extraction.offer(names.RESPONSE_ID, response.id)
    extraction.offer(names.RESPONSE_MODEL, response.model)
    extraction.offer_output(extraction.with_finish_reason(response.messages))
    extraction.offer_service_tier(response.service_tier)


def offer_input(extraction: Extraction, value: Any, *origins: Origin) -> None:
    """Offer what an emitter calls the input of a model call: a request, messages, or the user's text."""
    if _is_prose(value):
        extraction.offer(names.INPUT_MESSAGES, [{"role": "user", "content": value}], *origins)
    elif type(value := undumped(value)) is list and value and all(map(_is_prose, value)):
        extraction.offer(names.INPUT_MESSAGES, as_messages(value, "user"), *origins)
    else:
        offer_request(extraction, value, *(origins if type(value) is list else ()))


def offer_output(extraction: Extraction, value: Any, *origins: Origin, with_usage: bool = False) -> None:
    """Offer what an emitter calls the output of a model call: a response, messages, or the model's text."""
    dump = undumped(value)
    response = read_response(dump)
    if with_usage:
        extraction.offer_usage(response.usage)
    if response.messages:
        extraction.offer_output(
            response.messages,
            *(origins if _is_only_messages(dump, response) else ()),
        )
        offer_response(extraction, response)
    elif texts := [text for text in (value if type(value) is list else [value]) if _is_prose(text)]:
        answers = extraction.with_finish_reason([{"role": "assistant", "content": text} for text in texts])
        extraction.offer_output(answers, *origins)


def _is_only_messages(dump: Any, response: ApiResponse) -> bool:
    if type(dump) is list:
        return len(dump) == len(response.messages)
    return dig(dump, "role") is not None and not (response.id or response.model or response.usage)


def _is_prose(value: Any) -> bool:
    return type(value) is str and bool(value) and not is_dump(value)
