"""Content blocks of OpenAI, Anthropic, Gemini, Bedrock, Vercel and LangChain, as parts.

Each converter consumes the fields it knows from a copy of the block, and the rest stay on the part. One that
returns None leaves the block as it came.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..parts import Part
from ..rules.spelling import URL_TYPES
from . import media
from .fields import Fields, objects, present, take, with_rest

Converter = Callable[[Fields], list[Part] | None]

_SIGNATURE_KEYS = (
    "signature", "encrypted_content", "thought_signature", "thoughtSignature", "reasoningEncryptedContent",
    "reasoning_signature",
)  # fmt: skip
_REDACTED_KEYS = ("data", "redactedData", "redactedContent")
_SECRET_HOLDERS = ("providerOptions", "providerMetadata", "extras")
_VERCEL_OUTPUTS = ("text", "json", "content", "error-text", "error-json")


def convert(block: Fields) -> list[Part] | None:
    """The parts that a vendor's block stands for; None if it is a part already, or unknown."""
    kind = block.get("type")
    if kind is None:
        return _untyped(present(block))
    if type(kind) is not str or kind not in _TYPED:
        return None
    if kind in _VENDOR_FIELDS and _VENDOR_FIELDS[kind].isdisjoint(block):
        return None
    fields = present(block)
    if kind in _VENDOR_FIELDS and _VENDOR_FIELDS[kind].isdisjoint(fields):
        return None
    del fields["type"]
    return _TYPED[kind](fields)


def parts_of(blocks: list[Any]) -> list[Any]:
    return [part for block in blocks for part in (type(block) is dict and convert(block)) or (block,)]


def _take_secret(fields: Fields, keys: tuple[str, ...]) -> str | None:
    """Remove a signature, from the block itself or from where Vercel and LangChain file it."""
    if fields.keys().isdisjoint(keys + _SECRET_HOLDERS):
        return None
    if (secret := take(fields, (str, bytes), *keys)) is not None:
        return media.as_base64(secret)
    for holder in _SECRET_HOLDERS:
        if type(fields.get(holder)) is dict:
            members = present(fields[holder])
            if secret := take(members, str, *keys) or _take_from_provider(members, keys):
                if members:
                    fields[holder] = members
                else:
                    del fields[holder]
                return str(secret)
    return None


def _take_from_provider(providers: Fields, keys: tuple[str, ...]) -> Any:
    for name, options in providers.items():
        if type(options) is dict and (secret := take(rest := present(options), str, *keys)):
            if rest:
                providers[name] = rest
            else:
                del providers[name]
            return secret
    return None


def _signed(part: Part, fields: Fields, key: str = "signature") -> list[Part]:
    if fields:
        if signature := _take_secret(fields, _SIGNATURE_KEYS):
            part[key] = signature
        with_rest(part, fields)
    return [part]


def _text(fields: Fields) -> list[Part] | None:
    if "content" in fields or (text := take(fields, str, "text")) is None:
        return None
    return _signed({"type": "text", "content": text}, fields, "text_signature")


def refusal(fields: Fields) -> list[Part] | None:
    if (text := take(fields, str, "refusal", "text")) is None:
        return None
    return [with_rest({"type": "text", "content": text, "refusal": True}, fields)]


def _thinking(fields: Fields) -> list[Part] | None:
    """One part for each text, since a Responses item has a list of them. The first has the signature."""
    if "content" in fields and not (type(fields["content"]) is list and "summary" in fields):
        return None
    size = len(fields)
    texts = _take_texts(fields, "summary") + _take_texts(fields, "content")
    if (text := take(fields, str, "thinking", "text", "reasoning", "summary")) is not None:
        texts.append(text)
    first: Part = {"type": "thinking", "content": texts[0] if texts else ""}
    if not any(texts) and (opaque := _take_secret(fields, _REDACTED_KEYS)):
        first |= {"signature": opaque, "redacted": True}
        with_rest(first, fields)
    elif len(fields) < size or "encrypted_content" in fields:
        _signed(first, fields)
    else:
        return None
    return [first, *({"type": "thinking", "content": text} for text in texts[1:])]


def _take_texts(fields: Fields, key: str) -> list[str]:
    entries = fields.get(key)
    texts = [entry["text"] for entry in objects(entries) if type(entry.get("text")) is str]
    if type(entries) is not list or len(texts) < len(entries):
        return []
    del fields[key]
    return texts


def _bedrock_thinking(fields: Fields) -> list[Part] | None:
    return _thinking(with_rest(present(take(fields, dict, "reasoningText") or {}), fields))


def _take_call_id(fields: Fields) -> Any:
    call_id = take(fields, str, "call_id", "tool_call_id", "toolCallId", "tool_use_id", "toolUseId")
    if call_id is not None and "id" in fields and fields["id"] != call_id:
        # A Responses item has an id of its own.
        with_rest(fields, {"item_id": fields.pop("id")})
    return take(fields, str, "id") if call_id is None else call_id


def tool_call(fields: Fields) -> list[Part]:
    """A call in any vendor's spelling. It may be partial, as when a stream was cut."""
    fields.pop("index", None)
    function = take(fields, dict, "function", "custom")
    if function is not None:
        fields = with_rest(present(function), fields)
    part: Part = {"type": "tool_call"}
    if (call_id := _take_call_id(fields)) is not None:
        part["id"] = call_id
    part["name"] = take(fields, str, "name", "toolName") or ""
    arguments = take(fields, object, "arguments", "input", "args")
    if arguments is not None or function is not None:
        part["arguments"] = "" if arguments is None else arguments
    return _signed(part, fields)


def _vendor_tool_call(fields: Fields) -> list[Part] | None:
    is_vendors = "arguments" not in fields and ("args" in fields or type(fields.get("function")) is dict)
    return tool_call(fields) if is_vendors else None


def tool_response(fields: Fields) -> list[Part]:
    part = present(
        {
            "type": "tool_call_response",
            "id": _take_call_id(fields),
            "name": take(fields, str, "name", "toolName"),
        }
    )
    part["response"] = take(fields, object, "response", "output", "result", "content")
    return _signed(part, fields)


def _vercel_tool_response(fields: Fields) -> list[Part]:
    output = fields.get("output")
    if type(output) is dict and output.keys() <= {"type", "value"} and output.get("type") in _VERCEL_OUTPUTS:
        fields["output"] = output.get("value")
        if output["type"].startswith("error"):
            fields["is_error"] = True
    return tool_response(fields)


def _server_tool(part_type: str, vendor_type: str, fields: Fields) -> list[Part]:
    name = take(fields, str, "name") or (vendor_type if part_type == "server_tool_call" else None)
    part = present({"type": part_type, "id": _take_call_id(fields), "name": name})
    part[part_type] = with_rest({"type": vendor_type}, fields)
    return [part]


def _blob(fields: Fields) -> list[Part] | None:
    return None if "content" in fields else media.convert(fields)


def _untyped(fields: Fields) -> list[Part] | None:
    """Gemini and Bedrock say what a block is by the name of its one field."""
    if type(fields.get("text")) is str and "kind" not in fields:
        return (_thinking if take(fields, bool, "thought") else _text)(fields)
    for key, value in fields.items():
        if key in _UNTYPED and type(value) is dict:
            del fields[key]
            return _UNTYPED[key](with_rest(present(value), fields))
    if fields.get("kind") in ("text", "thinking", "binary", *URL_TYPES.values()):
        return [with_rest({"type": fields.pop("kind")}, fields)]
    if "content" not in fields and (signature := take(fields, (str, bytes), *_SIGNATURE_KEYS[2:4])):
        take(fields, bool, "thought")
        return _thinking(with_rest({"text": "", "signature": signature}, fields))
    return None


def _media(modality: str | None, *kinds: str) -> dict[str, Converter]:
    return dict.fromkeys(kinds, partial(media.convert, modality=modality))


def _server_tools(part_type: str, *kinds: str) -> dict[str, Converter]:
    return {kind: partial(_server_tool, part_type, kind) for kind in kinds}


# What the Responses API lists beside messages, by who made it.
MODEL_ITEMS: dict[str, Converter] = {
    "reasoning": _thinking,
    "function_call": tool_call,
    "custom_tool_call": tool_call,
    **_server_tools(
        "server_tool_call",
        *(
            "web_search_call",
            "file_search_call",
            "code_interpreter_call",
            "image_generation_call",
            "mcp_call",
        ),
    ),
}
TOOL_ITEMS: dict[str, Converter] = dict.fromkeys(
    ("function_call_output", "custom_tool_call_output"), tool_response
)

_TYPED: dict[str, Converter] = {
    **MODEL_ITEMS,
    **TOOL_ITEMS,
    **dict.fromkeys(("text", "input_text", "output_text"), _text),
    **dict.fromkeys(("thinking", "redacted_thinking", "redacted-reasoning"), _thinking),
    **dict.fromkeys(("reasoning.text", "reasoning.summary", "reasoning.encrypted"), _thinking),
    **dict.fromkeys(("tool_use", "tool-call"), tool_call),
    "tool_call": _vendor_tool_call,
    "tool_result": tool_response,
    "tool-result": _vercel_tool_response,
    "refusal": refusal,
    **dict.fromkeys(("blob", "binary"), _blob),
    **_media("image", "image", "image_url", "input_image"),
    **_media("audio", "audio", "audio_url", "input_audio"),
    **_media("video", "video", "video_url"),
    **_media("document", "document", "input_file"),
    **_media(None, "file", "file_data", "media"),
    **_server_tools("server_tool_call", "server_tool_use", "mcp_tool_use"),
    **_server_tools(
        "server_tool_call_response",
        *("web_search_tool_result", "web_fetch_tool_result", "code_execution_tool_result", "mcp_tool_result"),
        *("bash_code_execution_tool_result", "text_editor_code_execution_tool_result"),
    ),
}
_UNTYPED: dict[str, Converter] = {
    **dict.fromkeys(("function_call", "functionCall", "toolUse"), tool_call),
    **dict.fromkeys(("function_response", "functionResponse", "toolResult"), tool_response),
    "reasoningContent": _bedrock_thinking,
    **_media(None, "inline_data", "inlineData", "file_data", "fileData"),
    **{modality: _TYPED[modality] for modality in URL_TYPES},
    **_server_tools("server_tool_call", "executable_code", "executableCode"),
    **_server_tools("server_tool_call_response", "code_execution_result", "codeExecutionResult"),
}
# These types are the target's too. Only a field that the target lacks makes such a block a vendor's.
_THINKING_FIELDS = frozenset({"thinking", "text", "reasoning", "summary", "encrypted_content"})
_VENDOR_FIELDS = {
    "text": frozenset({"text"}),
    "thinking": _THINKING_FIELDS,
    "reasoning": _THINKING_FIELDS,
    "tool_call": frozenset({"args", "function"}),
    "blob": frozenset({"data"}),
    "binary": frozenset({"data"}),
    "file": frozenset({"file", "data", "file_data", "base64", "mediaType", "source_type"}),
}
