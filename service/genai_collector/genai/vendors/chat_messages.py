"""Chat-API messages, which have `content` and fields beside it, as messages with parts.

The blocks of `content` move into `parts` as they are; the rules convert each in turn.
"""

from typing import Any

from . import content_blocks, media
from .fields import Fields, objects, present, take, with_rest

_THINKING_LISTS = ("thinking_blocks", "reasoning_details", "reasoning_items")
_CALL_FIELDS = ("tool_calls", "toolCalls", "function_call", "functionCall")
_THINKING_FIELDS = frozenset({*_THINKING_LISTS, "reasoning_content", "reasoning"})
_OTHER_CONTENT = frozenset({"refusal", "audio", "images"})
_FLAT_FIELDS = _THINKING_FIELDS.union(_CALL_FIELDS, _OTHER_CONTENT)
ROLES = frozenset({"system", "developer", "user", "assistant", "tool", "function"})
_SPEAKERS = ("user", "assistant", "system")
_OTHER_SPELLINGS = {
    **dict.fromkeys(("model", "ai", "chatbot", "tool-call"), "assistant"),
    "human": "user",
    "tool-response": "tool",
}
# Items of the Responses API that are neither the model's nor a tool's.
_OTHER_ITEMS = {
    "item_reference": "assistant",
    "compaction_trigger": "system",
    "configuration_update": "system",
}
_OBJECT_OR_NULL = frozenset({dict, type(None)})
_NOT_TARGET = _FLAT_FIELDS | {"tool_call_id"}


def convert(entry: Fields) -> Fields | None:
    """`entry` as a message with parts; None if it is one already, or no message that we know."""
    role, parts = entry.get("role"), entry.get("parts")
    if len(entry) == 2 and role in _SPEAKERS and type(text := entry.get("content")) is str:
        return {"role": role, "parts": [{"type": "text", "content": text}]}
    is_respelled = type(role) is str and role not in ROLES and role_of(role) != role
    if parts is not None and (
        type(parts) is not list or (not is_respelled and _NOT_TARGET.isdisjoint(entry))
    ):
        return None
    if type(role) is not str:
        return _without_role(entry) if parts is None and role is None else None
    if is_respelled:
        role = role_of(role)
    fields = present(entry)
    size = len(fields)
    del fields["role"]
    if parts is None:
        if fields.get("type") == "message":
            del fields["type"]
        parts = _from_content(role, fields)
        role = "tool" if role == "function" else role
    else:
        del fields["parts"]
        if role == "tool" and "tool_call_id" in fields and not _has_response(parts):
            parts = _response(_sole_text(parts), fields)
    if not _FLAT_FIELDS.isdisjoint(fields):
        parts = _with_flat_fields(
            parts, fields, may_repeat=type(entry.get("content")) is not str or "content" in fields
        )
    if entry.get("parts") is None or is_respelled:
        parts = content_blocks.with_types(parts)
    elif len(fields) + 2 == size:
        return None
    return {"role": role, "parts": parts, **fields}


def role_of(spelled: str) -> str:
    """A known role, if that is what is meant."""
    word = spelled.lower().rpartition("role.")[2]
    return word if word in ROLES else _OTHER_SPELLINGS.get(word, spelled)


def from_choice(choice: Fields, role: str = "assistant") -> Fields:
    """The message in an OpenAI choice or a Gemini candidate, with the fields that stood around it."""
    fields = present(choice)
    fields.pop("index", None)
    if (finish_reason := take(fields, str, "finishReason")) is not None:
        fields.setdefault("finish_reason", finish_reason)
    if type(fields.get("message")) is dict:
        fields = with_rest(present(fields.pop("message")), fields)
    elif _is_gemini_content(fields.get("content")):
        fields = with_rest(present(fields.pop("content")), fields)
    elif "content" not in fields:
        fields["content"] = take(fields, (str, list), "message", "text")
    fields.setdefault("role", role)
    return fields


def _is_gemini_content(value: Any) -> bool:
    return type(value) is dict and type(value.get("parts")) is list


def _without_role(entry: Fields) -> Fields | None:
    kind = entry.get("type")
    if type(kind) is str:
        if kind in content_blocks.TOOL_ITEMS or kind.endswith("_call_output"):
            return {"role": "tool", "parts": [entry]}
        if kind in content_blocks.MODEL_ITEMS or kind.endswith("_call"):
            return {"role": "assistant", "parts": [entry]}
        if kind in _OTHER_ITEMS:
            return {"role": _OTHER_ITEMS[kind], "parts": [entry]}
    for key in ("message", "content"):
        if type(entry.get(key)) is dict and type(entry[key].get("role")) is str:
            message = from_choice(entry)
            return convert(message) or message
    return None


def _from_content(role: str, fields: Fields) -> list[Any]:
    content = fields.get("content")
    if role in ("tool", "function") and not (type(content) is list and _has_response(content)):
        return _response(fields.pop("content", None), fields)
    if type(content) is str:
        return [{"type": "text", "content": fields.pop("content")}]
    content = take(fields, (list, dict), "content")
    return [content] if type(content) is dict else content or []


def _has_response(parts: list[Any]) -> bool:
    return any(part.get("type") == "tool_call_response" for part in objects(content_blocks.parts_of(parts)))


def _response(response: Any, fields: Fields) -> list[Any]:
    identity = {"id": take(fields, str, "tool_call_id", "toolCallId"), "name": take(fields, str, "name")}
    if response is None and not any(identity.values()):
        return []
    return [{"type": "tool_call_response", **present(identity), "response": response}]


def _sole_text(parts: list[Any]) -> Any:
    """LiteLLM wraps a tool's result in a text part."""
    if len(parts) == 1 and type(parts[0]) is dict and parts[0].get("type") == "text" and len(parts[0]) == 2:
        return parts[0].get("content", parts[0].get("text", parts))
    return parts or None


def _with_flat_fields(content: list[Any], fields: Fields, may_repeat: bool) -> list[Any]:
    thinking, after = [] if _THINKING_FIELDS.isdisjoint(fields) else _thinking(fields), _calls(fields)
    if may_repeat and content and (thinking or after):
        # LangChain and OpenInference list a call both among the blocks and beside them.
        content = content_blocks.parts_of(content)
        held = set(map(_identity, objects(content))) - {None}
        thinking, after = (
            [part for part in each if _identity(part) not in held] for each in (thinking, after)
        )
    if not _OTHER_CONTENT.isdisjoint(fields):
        after[:0] = [*_refusal(fields), *_audio(fields), *map(_image, _take_objects(fields, "images") or ())]
    if (thinking or after) and content == [{"type": "text", "content": ""}]:
        content = []
    return [*thinking, *content, *after]


def _image(image: Fields) -> Fields:
    """Agno's have no type, and their bytes under `content`."""
    if "type" in image:
        return image
    return {"type": "image", **{"data" if key == "content" else key: value for key, value in image.items()}}


def _identity(part: Fields) -> tuple[str, ...] | None:
    if part.get("type") == "tool_call" and type(part.get("id")) is str and part["id"]:
        return (part["id"],)
    return (part["content"], str(part.get("signature"))) if _is_thought(part) else None


def _is_thought(part: Fields) -> bool:
    return part.get("type") in ("thinking", "reasoning") and type(part.get("content")) is str


def _take_objects(fields: Fields, key: str) -> list[Fields] | None:
    entries = fields.get(key)
    if type(entries) is not list or not _OBJECT_OR_NULL.issuperset(map(type, entries)):
        return None
    return objects(fields.pop(key))


def _thinking(fields: Fields) -> list[Fields]:
    parts: list[Fields] = []
    for key in _THINKING_LISTS:
        if key in fields:
            parts += content_blocks.parts_of(_take_objects(fields, key) or [])
    # Gateways repeat the text of the signed blocks as a plain field.
    seen = "".join([part["content"] for part in parts if _is_thought(part)]) if parts else ""
    for key in ("reasoning_content", "reasoning"):
        if (text := take(fields, str, key)) and text != seen:
            parts.append({"type": "thinking", "content": text})
            seen = seen or text
    return parts


def _refusal(fields: Fields) -> list[Fields]:
    text = take(fields, str, "refusal")
    return [{"type": "refusal", "refusal": text}] if text else []


def _audio(fields: Fields) -> list[Fields]:
    if type(fields.get("audio")) is not dict:
        return []
    audio = present(fields["audio"])
    transcript = take(audio, str, "transcript")
    if "data" not in audio and "id" in audio:
        audio["file_id"] = audio.pop("id")
    parts = media.convert(audio, "audio")
    if parts is None:
        return []
    del fields["audio"]
    return [*parts, {"type": "text", "content": transcript}] if transcript else parts


def _calls(fields: Fields) -> list[Fields]:
    calls: list[Fields] = []
    for key in filter(fields.__contains__, _CALL_FIELDS):
        if type(fields.get(key)) is dict and key.startswith("function"):
            calls += content_blocks.tool_call({"function": fields.pop(key)})
        for call in map(present, _take_objects(fields, key) or ()):
            if call.get("type") in ("function", "custom", "tool_call", "tool-call"):
                del call["type"]
            if "function" not in call and call.keys().isdisjoint(("custom", "name", "toolName")):
                call["function"] = {}
            calls += content_blocks.tool_call(call)
    return calls
