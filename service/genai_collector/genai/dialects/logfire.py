"""Logfire: `request_data`, `response_data` and `events` in its first format, and the raw usage block."""

import re
from typing import Any

from .. import names
from ..extraction import api_payloads, events
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction
from ..extraction.keys import Keys
from ..extraction.messages import as_one_answer, parsed_or_text, with_parts
from ..vendors import media
from ..vendors.fields import Fields, dig, objects

_RAW_USAGE = "gen_ai.usage.raw"
_LONE_URL = re.compile(r"(https?://[^\s?#]++)\S*+")
_MODALITY_OF_EXTENSION = {
    **dict.fromkeys(("png", "jpg", "jpeg", "gif", "webp"), "image"),
    **dict.fromkeys(("wav", "mp3"), "audio"),
    "mp4": "video",
    "pdf": "document",
}


def _read(extraction: Extraction) -> None:
    if _RAW_USAGE in extraction.keys:
        extraction.offer_usage(extraction.json(_RAW_USAGE))
    if "request_data" in extraction.keys and extraction.lacks(names.INPUT_MESSAGES):
        request = extraction.json("request_data")
        if dig(request, "model") and extraction.get(names.OPERATION_NAME) != "embeddings":
            api_payloads.offer_request(extraction, request)
    if "response_data" in extraction.keys and extraction.lacks(names.OUTPUT_MESSAGES):
        _read_response(extraction, extraction.json("response_data"))
    if "events" in extraction.keys:
        offer_event_list(extraction, "events")


def _read_response(extraction: Extraction, dump: Any) -> None:
    if type(dump) is not dict:
        return
    text = dump.get("combined_chunk_content", dump.get("text"))
    if text and type(text) is str:
        dump["message"] = {"role": "assistant", "content": text}
    if extraction.get(names.PROVIDER_NAME) == "anthropic" or dig(dump, "usage", "input_tokens") is not None:
        for call in objects(dig(dump, "message", "tool_calls")):
            _unwrap_input(call.get("function"))
    response = api_payloads.read_response(dump)
    extraction.offer_output(extraction.with_finish_reason(response.messages))
    extraction.offer_usage(response.usage)


def _unwrap_input(function: Any) -> None:
    """For Anthropic, Logfire writes `{"input": ...}` around the arguments."""
    arguments = parsed_or_text(dig(function, "arguments"))
    if type(arguments) is dict and arguments.keys() == {"input"}:
        function["arguments"] = arguments["input"]


def offer_event_list(extraction: Extraction, key: str) -> None:
    """Read a JSON list of per-message events. Pydantic AI's first format has one too."""
    if not (extraction.wants(names.INPUT_MESSAGES) or extraction.wants(names.OUTPUT_MESSAGES)):
        return
    listed = extraction.json(key)
    entries = [entry for entry in objects(listed) if str(entry.get("event.name")).startswith("gen_ai.")]
    if not entries:
        return
    origins = (key,) if len(entries) == len(listed) else ()
    answers = [_message(entry) for entry in entries if entry["event.name"] == events.CHOICE]
    history = [entry for entry in entries if entry["event.name"] != events.CHOICE]
    if not answers and extraction.keys.any_of(names.RESPONSE_ID, names.OUTPUT_TOKENS, "final_result"):
        # For the Responses API, the answer is the assistant's events at the end.
        end = len(history)
        while end and history[end - 1].get("role") == "assistant":
            end -= 1
        answers = extraction.with_finish_reason(as_one_answer([_message(entry) for entry in history[end:]]))
        del history[end:]
    extraction.offer(names.INPUT_MESSAGES, _history(history) or None, *origins)
    if answers:
        extraction.offer_output(answers, *origins)


def _message(event: Fields) -> Fields:
    name = event["event.name"]
    if name not in events.ROLE_OF:
        return with_parts(event.get("data", event), "user")
    body = {
        key: value for key, value in event.items() if key != "event.name" and not key.startswith("gen_ai.")
    }
    return events.message(name, body)


def _history(entries: list[Fields]) -> list[Fields]:
    """Each block of a message is an event, and a media block is only its URL."""
    messages: list[Fields] = []
    for entry in entries:
        part = _media(entry.get("content")) if entry.get("role") == "user" else None
        if part is None:
            messages.append(with_parts(_message(entry), "user"))
        elif messages and messages[-1]["role"] == "user":
            messages[-1]["parts"].append(part)
        else:
            messages.append({"role": "user", "parts": [part]})
    return messages


def _media(content: Any) -> Fields | None:
    if type(content) is not str:
        return None
    if content.startswith("data:"):
        part = media.from_url(content, None)
        return part if part["type"] == "blob" else None
    url = _LONE_URL.fullmatch(content)
    modality = _MODALITY_OF_EXTENSION.get(url[1].rpartition(".")[2].lower()) if url else None
    return media.from_url(content, modality) if modality else None


def _only_opens_a_stream(keys: Keys) -> bool:
    """Logfire ends a span when a stream opens, and reports the call in another when the stream ends."""
    has_answer = keys.any_of(names.RESPONSE_ID, names.OUTPUT_MESSAGES, names.INPUT_TOKENS, "response_data")
    return "logfire.span_type" in keys and "request_data" in keys and not has_answer


DIALECT = Dialect(
    "logfire",
    ("gen_ai.", "request_data", "response_data", "events"),
    lambda keys: (
        keys.any_of(_RAW_USAGE, "request_data", "response_data")
        or ("events" in keys and keys.any_under("gen_ai.", "logfire."))
    ),
    read=_read,
    namespaces=("request_data", "response_data"),
    announces_call=_only_opens_a_stream,
    input_copies=("request_data", "events"),
)
