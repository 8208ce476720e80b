"""What is known of each type of part, derived from `schema`, and where inline media is."""

from typing import Any, get_args, get_type_hints

from .schema import MessagePart, OutputMessage, ToolDefinition

type Part = dict[str, Any]

# A part's type -> its other fields -> their types.
FIELDS: dict[str, dict[str, Any]] = {
    kind: {name: hint for name, hint in hints.items() if name != "type"}
    for hints in map(get_type_hints, get_args(MessagePart))
    for kind in get_args(hints["type"])
}
FIELDS["reasoning"] = FIELDS["thinking"]
MESSAGE_FIELDS, TOOL_FIELDS = get_type_hints(OutputMessage), get_type_hints(ToolDefinition)

# The field that holds what the user, the model or a tool wrote. No rule looks inside it.
PAYLOAD_OF = {
    kind: name
    for kind, fields in FIELDS.items()
    for name, hint in fields.items()
    if name == "content" or hint is Any
}
CALLS = tuple(kind for kind in FIELDS if kind.endswith("tool_call"))
RESPONSES = tuple(f"{kind}_response" for kind in CALLS)
# They are worthless unless whole.
SIGNATURES = frozenset(name for fields in FIELDS.values() for name in fields if name.endswith("signature"))

MEDIA = tuple(kind for kind, fields in FIELDS.items() if "mime_type" in fields or "media_type" in fields)
# Where a media part says what it is and where it is. The semconv spelling has `uri` for `url`.
MEDIA_FIELDS = frozenset({"uri", *(name for kind in MEDIA for name in FIELDS[kind])} - {"content"})
_INLINE_MEDIA = tuple(kind for kind in MEDIA if kind in PAYLOAD_OF)
# Where the vendors' own blocks keep the bytes.
VENDOR_DATA_KEYS = ("data", "base64", "bytes", "file_data", "image", "b64_json")
# JSON that holds inline media holds one of these.
INLINE_MEDIA_MARKERS = (
    '"data:',
    *(f'"{kind}"' for kind in _INLINE_MEDIA),
    *(f'"{key}":' for key in VENDOR_DATA_KEYS),
)

# Says what a part or a message is, and holds nothing of the conversation.
LABELS = frozenset(
    name
    for fields in (*FIELDS.values(), MESSAGE_FIELDS)
    for name in ("type", *fields)
    if name not in (*PAYLOAD_OF.values(), "parts", "url")
)


def holds_inline_media(part: Part) -> bool:
    """Whether the part's `content` is base64."""
    return part.get("type") in _INLINE_MEDIA


def mime_type_of(part: Part) -> Any:
    return part.get("mime_type") or part.get("media_type")
