"""Content blocks of OpenAI, Anthropic, Gemini, Bedrock, Vercel and LangChain, as parts.

Each converter consumes the fields it knows from a copy of the block, and the rest stay on the part. One that
returns None leaves the block as it came.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from ...util import jsontext
from ..parts import CALLS, FIELDS, Part
from ..rules.spelling import URL_TYPES
from . import media
from .fields import Fields, objects, present, take, with_rest

type Converter = Callable[[Fields], list[Part] | None]

_SIGNATURE_KEYS = (
    "signature", "encrypted_content", "thought_signature", "thoughtSignature", "reasoningEncryptedContent",
    "reasoning_signature", "protectedData",
)  # fmt: skip
_GEMINI_SIGNATURES = ("thought_signature", "thoughtSignature")
_REDACTED_KEYS = ("data", "redactedData", "redactedContent")
_SECRET_HOLDERS = ("providerOptions", "providerMetadata", "extras", "metadata")
_VERCEL_OUTPUTS = ("text", "json", "content", "error-text", "error-json")


def convert(block: Fields) -> list[Part] | None:
    """The parts that a vendor's block stands for; None if it is a part already, or unknown."""
    kind = block.get("type")
    if type(kind) is not str:
        return _untyped(present(block)) if kind is None else None
    if (telling := _VENDOR_FIELDS.get(kind)) is not None and telling.isdisjoint(block):
        return None
    if kind not in _TYPED:
        return _by_ending(kind, block)
    fields = present(block)
    if telling and telling.isdisjoint(fields):
        return None
    del fields["type"]
    return _TYPED[kind](fields)


def with_type(block: Any) -> Any:
    """A block that `convert` cannot read, as a part of its own type, or else as the text of its JSON."""
    if (
        block is None
        or type(block) is str
        or (type(block) is dict and (type(block.get("type")) is str or convert(block)))
    ):
        return block
    named = [key for key, value in block.items() if type(value) is dict] if type(block) is dict else []
    if len(named) == 1 and (len(present(block)) == 1 or not block.keys().isdisjoint(_GEMINI_SIGNATURES)):
        return with_rest({"type": named[0]}, block)
    return {"type": "text", "content": jsontext.dumps(block).decode()}


def with_types(blocks: list[Any]) -> list[Any]:
    """`blocks` itself, if each has a type."""
    for block in blocks:
        if type(block) is not dict or "type" not in block:
            return [each if type(each) is dict and "type" in each else with_type(each) for each in blocks]
    return blocks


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
    if "content" in fields or type(fields.get("text")) is not str:
        return None
    return _signed({"type": "text", "content": fields.pop("text")}, fields, "text_signature")


def refusal(fields: Fields) -> list[Part] | None:
    if (text := take(fields, str, "refusal", "text")) is None:
        return None
    return [with_rest({"type": "text", "content": text, "refusal": True}, fields)]


def _thinking(fields: Fields) -> list[Part] | None:
    """One part for each text, since a Responses item has a list of them. The first has the signature."""
    if "content" in fields and not (type(fields["content"]) is list and "summary" in fields):
        return None
    size = len(fields)
    texts: list[str] = []
    for key in ("summary", "content", "thinking"):
        if type(fields.get(key)) is list:
            texts += _take_texts(fields, key)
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
    return [first] + [{"type": "thinking", "content": text} for text in texts[1:]]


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
    call_id = take(fields, str, "call_id", "tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "ref")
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
    part["name"] = take(fields, str, "name", "toolName", "tool_name") or ""
    arguments = take(fields, object, "arguments", "input", "args")
    if arguments is not None or function is not None:
        part["arguments"] = "" if arguments is None else arguments
    return _signed(part, fields)


def _vendor_tool_call(fields: Fields) -> list[Part] | None:
    has_own_arguments = "args" in fields or "input" in fields or type(fields.get("function")) is dict
    is_vendors = "call_id" in fields or ("arguments" not in fields and has_own_arguments)
    return tool_call(fields) if is_vendors else None


def tool_response(fields: Fields) -> list[Part]:
    part = present(
        {
            "type": "tool_call_response",
            "id": _take_call_id(fields),
            "name": take(fields, str, "name", "toolName", "tool_name"),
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
    name = take(fields, str, "name", "tool_name", "toolName") or (vendor_type if part_type in CALLS else None)
    part = present({"type": part_type, "id": _take_call_id(fields), "name": name})
    if signature := take(fields, (str, bytes), *_GEMINI_SIGNATURES):
        part["signature"] = media.as_base64(signature)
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
    for key, convert_whole in _BY_FIELD.items():
        if key in fields:
            return convert_whole(fields)
    if fields.keys() - {"thought"} <= set(_GEMINI_SIGNATURES) and (
        signature := take(fields, (str, bytes), *_GEMINI_SIGNATURES)
    ):
        return _thinking({"text": "", "signature": signature})
    return None


def _by_ending(kind: str, block: Fields) -> list[Part] | None:
    """Vendors add built-in tools every few months, and name their blocks alike."""
    fields = present(block)
    del fields["type"]
    if kind.endswith("_tool_result") and "tool_use_id" in fields:
        return _server_tool("server_tool_call_response", kind, fields)
    if kind.endswith("_call_output") and not fields.keys().isdisjoint(("call_id", "id")):
        return tool_response(fields | {"name": kind.removesuffix("_call_output")})
    if kind.endswith("_call") and "id" in fields and not fields.keys().isdisjoint(("status", "call_id")):
        return _server_tool("server_tool_call", kind, fields)
    return None


def _built_in_call(name: str, fields: Fields) -> list[Part]:
    """A tool that the vendor defines and the application runs."""
    arguments = take(fields, object, "action", "actions", "operation")
    return tool_call(fields | {"name": name, "arguments": arguments})


def _built_in_or(part_type: str, otherwise: Converter, fields: Fields) -> list[Part] | None:
    """Gemini has these names for its built-in tools, and frameworks for the application's."""
    kind = take(fields, str, "tool_type", "toolType")
    return _server_tool(part_type, kind, fields) if kind else otherwise(fields)


def _compaction(fields: Fields) -> list[Part] | None:
    return None if "content" in fields else _signed({"type": "compaction", "content": ""}, fields)


def _cited_text(fields: Fields) -> list[Part] | None:
    texts = _take_texts(fields, "content")
    return [with_rest({"type": "text", "content": "".join(texts)}, fields)] if texts else None


def _guarded(fields: Fields) -> list[Part] | None:
    return (
        _text(with_rest(present(fields.pop("text")), fields))
        if type(fields.get("text")) is dict
        else _untyped(fields)
    )


def _dotnet_thinking(fields: Fields) -> list[Part] | None:
    content = take(fields, dict, "content")
    return (
        _thinking(with_rest(present(content), fields))
        if content
        else [with_rest({"type": "thinking"}, fields)]
    )


def _haystack_result(fields: Fields) -> list[Part] | None:
    if (call := take(fields, dict, "origin")) is None:
        return None
    return tool_response(
        present(
            {
                "id": call.get("id"),
                "name": call.get("tool_name"),
                "is_error": fields.pop("error", None) or None,
            }
        )
        | fields
    )


def _named_media(modality: str, key: str, into: str, fields: Fields) -> list[Part] | None:
    return (
        media.convert({into: fields.pop(key), **fields}, modality)
        if type(fields.get(key)) is str
        else media.convert(fields, modality)
    )


def _media(modality: str | None, *kinds: str) -> dict[str, Converter]:
    return dict.fromkeys(kinds, partial(media.convert, modality=modality))


def _server_tools(part_type: str, *kinds: str) -> dict[str, Converter]:
    return {kind: partial(_server_tool, part_type, kind) for kind in kinds}


_HOSTED_TOOLS = ("web_search", "file_search", "code_interpreter", "image_generation", "mcp", "tool_search")
# What the Responses API lists beside messages, by who made it.
MODEL_ITEMS: dict[str, Converter] = {
    "reasoning": _thinking,
    "function_call": tool_call,
    "custom_tool_call": tool_call,
    **{
        f"{name}_call": partial(_built_in_call, name)
        for name in ("computer", "shell", "local_shell", "apply_patch")
    },
    **_server_tools("server_tool_call", *(f"{name}_call" for name in _HOSTED_TOOLS)),
    **_server_tools("server_tool_call", "mcp_approval_request", "mcp_list_tools", "program"),
    **_server_tools("server_tool_call_response", "tool_search_output", "program_output"),
    "compaction": _compaction,
}
TOOL_ITEMS: dict[str, Converter] = {
    **dict.fromkeys(("function_call_output", "custom_tool_call_output"), tool_response),
    "mcp_approval_response": lambda fields: _server_tool(
        "server_tool_call_response",
        "mcp_approval_response",
        present({"call_id": fields.pop("approval_request_id", None), **fields}),
    ),
}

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
    "Microsoft.Extensions.AI.TextReasoningContent": _dotnet_thinking,
    "document_url": partial(_named_media, "document", "document_url", "url"),
    "input_audio": partial(_named_media, "audio", "input_audio", "data"),
    **dict.fromkeys(("blob", "binary"), _blob),
    **_media("image", "image", "image_url", "input_image"),
    **_media("audio", "audio", "audio_url"),
    **_media("video", "video", "video_url"),
    **_media("document", "document", "input_file"),
    **_media(None, "file", "file_data", "media", "container_upload", "tool_file"),
    **_server_tools("server_tool_call", "server_tool_use", "mcp_tool_use"),
}
_UNTYPED: dict[str, Converter] = {
    **dict.fromkeys(("function_call", "functionCall", "toolUse", "toolRequest"), tool_call),
    **dict.fromkeys(("function_response", "functionResponse", "toolResult"), tool_response),
    "reasoningContent": _bedrock_thinking,
    "citationsContent": _cited_text,
    "guardContent": _guarded,
    **dict.fromkeys(("tool_call", "toolCall"), partial(_built_in_or, "server_tool_call", tool_call)),
    **dict.fromkeys(
        ("tool_response", "toolResponse"), partial(_built_in_or, "server_tool_call_response", tool_response)
    ),
    "tool_call_result": _haystack_result,
    **_media(None, "inline_data", "inlineData", "file_data", "fileData", "media"),
    **{modality: _TYPED[modality] for modality in URL_TYPES},
    **_server_tools("server_tool_call", "executable_code", "executableCode"),
    **_server_tools("server_tool_call_response", "code_execution_result", "codeExecutionResult"),
}
# Genkit's and Haystack's blocks, which one of their fields gives away.
_BY_FIELD: dict[str, Converter] = {
    "reasoning": _thinking,
    "reasoning_text": lambda fields: _thinking({"text": fields.pop("reasoning_text"), **fields}),
    "origin": _haystack_result,
    "tool_name": tool_call,
    "base64_image": partial(_named_media, "image", "base64_image", "data"),
}
# These types are the target's too. Only a field that the target lacks makes such a block a vendor's.
_THINKING_FIELDS = frozenset({"thinking", "text", "reasoning", "summary", "encrypted_content"})
_VENDOR_FIELDS: dict[str, frozenset[str]] = {
    **dict.fromkeys(FIELDS.keys() - _TYPED.keys(), frozenset()),
    "text": frozenset({"text"}),
    "compaction": frozenset({"encrypted_content"}),
    "thinking": _THINKING_FIELDS,
    "reasoning": _THINKING_FIELDS,
    "tool_call": frozenset({"args", "input", "function", "call_id"}),
    "blob": frozenset({"data"}),
    "binary": frozenset({"data"}),
    "file": frozenset({"file", "data", "file_data", "base64", "mediaType", "source_type"}),
}
