"""The message classes of LangChain, LlamaIndex, AutoGen, Haystack and Agno, as they are dumped."""

from typing import Any

from .fields import Fields, dig, objects, present

_ROLE_OF_TYPE = {
    **dict.fromkeys(("system", "SystemMessage"), "system"),
    **dict.fromkeys(("human", "HumanMessage", "HumanMessageChunk", "UserMessage"), "user"),
    **dict.fromkeys(("ai", "AIMessage", "AIMessageChunk", "AssistantMessage"), "assistant"),
    **dict.fromkeys(("tool", "ToolMessage", "FunctionExecutionResultMessage"), "tool"),
    **dict.fromkeys(("function", "FunctionMessage"), "function"),
}
_MESSAGE_FIELDS = ("content", "name", "tool_call_id")
_ADDITIONAL_FIELDS = ("reasoning_content", "refusal", "audio")
_OWN_FIELDS = frozenset({"additional_kwargs", "blocks", "meta"})


def message(entry: Any) -> Fields | None:
    """A chat-API message; None if `entry` is not one of a framework's."""
    if type(entry) is not dict or ("role" in entry and _OWN_FIELDS.isdisjoint(entry)):
        return None
    fields = entry.get("kwargs") or entry.get("lc_kwargs") or entry.get("data") or entry
    if type(fields) is not dict or fields.keys().isdisjoint(("content", "blocks")):
        return None
    class_path = entry["id"] if type(entry.get("id")) is list else []
    kinds = (fields.get("type"), entry.get("type"), *class_path[-1:])
    role = fields.get("role") or next(filter(None, (_ROLE_OF_TYPE.get(str(kind)) for kind in kinds)), None)
    if role is None:
        return None
    additional = fields.get("additional_kwargs")
    if "blocks" in fields:
        return _llama_index(role, objects(fields["blocks"]), additional)
    if "source" in fields or fields.get("type") == "FunctionExecutionResultMessage":
        return autogen(role, fields)
    if role == "assistant" and fields["content"] == "":
        fields = fields | {"content": None}
    calls = objects(fields.get("tool_calls")) + objects(fields.get("invalid_tool_calls"))
    # These are as the model wrote them. JavaScript rounds large integers when it parses them.
    unparsed = objects(dig(additional, "tool_calls"))
    if calls and [call.get("id") for call in calls] == [call.get("id") for call in unparsed]:
        calls = unparsed
    reasoning = dig(additional, "reasoning")
    return present(
        {
            "role": role,
            **{key: fields.get(key) for key in _MESSAGE_FIELDS},
            **{key: dig(additional, key) for key in _ADDITIONAL_FIELDS},
            "reasoning_items": [reasoning] if type(reasoning) is dict else None,
            "tool_calls": calls or dig(additional, "tool_calls") or None,
            # Gemini's integration repeats one of the tool calls here.
            "function_call": None if calls else dig(additional, "function_call"),
            "finish_reason": dig(fields, "meta", "finish_reason"),
        }
    )


def _llama_index(role: Any, blocks: list[Fields], additional: Any) -> Fields:
    content = [_llama_index_block(present(block)) for block in blocks if block.get("block_type") != "cache"]
    if call_id := dig(additional, "tool_call_id"):
        is_text = len(content) == 1 and "text" in content[0]
        return {"role": role, "tool_call_id": call_id, "content": content[0]["text"] if is_text else content}
    return present({"role": role, "content": content, "tool_calls": dig(additional, "tool_calls")})


def _llama_index_block(block: Fields) -> Fields:
    kind = block.pop("block_type", "text")
    if kind == "tool_call":
        return {
            "type": kind,
            "id": block.get("tool_call_id"),
            "name": block.get("tool_name"),
            "arguments": block.get("tool_kwargs"),
        }
    if not block.get("additional_information"):
        block.pop("additional_information", None)
    if type(data := block.pop(str(kind), None) if kind != "text" else None) is str:
        block["data"] = data.removeprefix("b'").removesuffix("'")
    block["mime_type"] = block.pop(f"{kind}_mimetype", None)
    return present({"type": kind, **block})


def autogen(role: Any, fields: Fields) -> Fields:
    """Beside tool calls, `thought` is what the model said. Beside text, it is its reasoning."""
    content, thought = fields["content"], fields.get("thought")
    if role == "tool":
        return {"role": role, "content": [{"type": "tool_result", **result} for result in objects(content)]}
    if role == "assistant" and type(content) is list:
        return present({"role": role, "content": thought, "tool_calls": content})
    return present({"role": role, "content": content, "reasoning_content": thought})
