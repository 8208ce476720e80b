"""LiveKit Agents: `lk.*`, which newer releases call `lk.pii.*` where it holds content."""

from .. import names
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction
from ..extraction.messages import as_messages
from ..vendors.fields import Fields, dig, objects

_NAMES = {
    "function_tool.name": names.TOOL_NAME,
    "function_tool.id": names.TOOL_CALL_ID,
    "function_tool.arguments": names.TOOL_CALL_ARGUMENTS,
    "function_tool.output": names.TOOL_CALL_RESULT,
}
_PREFIXES = ("lk.", "lk.pii.")


def _read(extraction: Extraction) -> None:
    if "lk.function_tool.name" in extraction.keys:
        extraction.offer(names.OPERATION_NAME, "execute_tool")
    for prefix in _PREFIXES:
        items = objects(dig(extraction.json(f"{prefix}chat_ctx"), "items"))
        extraction.offer(
            names.INPUT_MESSAGES,
            [message for message in as_messages(list(map(_item, items))) if message["parts"]],
        )
        text, calls = (
            extraction.get(f"{prefix}response.text"),
            objects(extraction.json(f"{prefix}response.function_calls")),
        )
        if text or calls:
            extraction.offer(
                names.OUTPUT_MESSAGES,
                [{"role": "assistant", "content": text, "tool_calls": list(map(_item, calls))}],
            )
    if type(metrics := extraction.json("lk.llm_metrics")) is dict:
        extraction.offer(names.OPERATION_NAME, "chat")
        extraction.offer_usage(metrics)


def _item(item: Fields) -> Fields | None:
    """Without LiveKit's own bookkeeping. None for a change of agent or of its settings."""
    if item.get("type", "function_call") not in ("message", "function_call", "function_call_output"):
        return None
    kept: Fields = {
        key: item[key] for key in ("type", "role", "call_id", "name", "arguments", "output") if key in item
    }
    if type(content := item.get("content")) is list:
        kept["content"] = [each for each in content if dig(each, "type") != "cache_breakpoint"]
    return kept


DIALECT = Dialect(
    "livekit",
    ("lk.",),
    aliases={prefix + name: target for name, target in _NAMES.items() for prefix in _PREFIXES},
    read=_read,
    namespaces=("lk.",),
    input_copies=("lk.chat_ctx", "lk.pii.chat_ctx"),
)
