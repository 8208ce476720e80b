"""LangChain's serialized messages and results, as they appear in raw dumps."""

from typing import Any

from ..vendors.fields import Fields, dig, objects, present
from .messages import with_parts

_ROLES = {
    "system": "system",
    "human": "user",
    "ai": "assistant",
    "AIMessageChunk": "assistant",
    "tool": "tool",
    "function": "function",
}
_MESSAGE_FIELDS = ("content", "name", "tool_call_id")
_ADDITIONAL_FIELDS = ("reasoning_content", "refusal", "audio")


def message(entry: Any) -> Fields | None:
    """A flat message; None if `entry` is not one of LangChain's."""
    if type(entry) is not dict or "role" in entry:
        return None
    fields = entry.get("kwargs", entry.get("data", entry))
    if type(fields) is not dict or "content" not in fields:
        return None
    role = fields.get("role") or _ROLES.get(str(fields.get("type")))
    if role is None:
        return None
    if role == "assistant" and fields["content"] == "":
        fields = fields | {"content": None}
    additional = fields.get("additional_kwargs")
    calls = objects(fields.get("tool_calls")) + objects(fields.get("invalid_tool_calls"))
    reasoning = dig(additional, "reasoning")
    return present(
        {
            "role": role,
            **{key: fields.get(key) for key in _MESSAGE_FIELDS},
            **{key: dig(additional, key) for key in _ADDITIONAL_FIELDS},
            "reasoning_items": [reasoning] if type(reasoning) is dict else None,
            "tool_calls": calls or None,
            # Gemini's integration repeats one of the tool calls here.
            "function_call": None if calls else dig(additional, "function_call"),
        }
    )


def result(dump: Fields) -> tuple[Any, Any, list[Fields], Any]:
    """The id, the model, the messages and the usage block of an `LLMResult`."""
    batches = dump["generations"] if type(dump["generations"]) is list else []
    messages = []
    about = dump["llm_output"] if type(dump.get("llm_output")) is dict else {}
    for generation in (generation for batch in batches for generation in objects(batch)):
        fields = dig(generation, "message", "kwargs")
        metadata = dig(fields, "response_metadata")
        answer = message(generation.get("message")) or {
            "role": "assistant",
            "content": generation.get("text"),
        }
        answer["finish_reason"] = (
            dig(generation, "generation_info", "finish_reason")
            or dig(metadata, "finish_reason")
            or dig(metadata, "stop_reason")
        )
        messages.append(with_parts(answer, "assistant"))
        about = {
            "usage": dig(fields, "usage_metadata"),
            **(metadata if type(metadata) is dict else {}),
            **about,
        }
    return (
        about.get("id"),
        about.get("model_name") or about.get("model"),
        messages,
        about.get("token_usage") or about.get("usage"),
    )
