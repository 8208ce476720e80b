"""The target shape, as types. Parts and messages may have further fields, and other part types exist."""

from typing import Any, Literal, NotRequired, TypedDict

Role = Literal["system", "user", "assistant", "tool"]


class TextPart(TypedDict):
    type: Literal["text"]
    content: str
    text_signature: NotRequired[str]


class ThinkingPart(TypedDict):
    type: Literal["thinking"]
    content: str
    signature: NotRequired[str]
    provider_name: NotRequired[str]
    redacted: NotRequired[bool]


class ToolCallPart(TypedDict):
    type: Literal["tool_call"]
    name: str
    id: NotRequired[str]
    arguments: NotRequired[Any]
    signature: NotRequired[str]


class ToolCallResponsePart(TypedDict):
    type: Literal["tool_call_response"]
    response: Any
    id: NotRequired[str]
    name: NotRequired[str]


class MediaUrlPart(TypedDict):
    type: Literal["image-url", "audio-url", "video-url", "document-url"]
    url: str
    mime_type: NotRequired[str]


class UriPart(TypedDict):
    """Media of another or an unknown kind."""

    type: Literal["uri"]
    url: str
    modality: NotRequired[str]
    mime_type: NotRequired[str]


class BinaryPart(TypedDict):
    type: Literal["binary"]
    media_type: str
    content: NotRequired[str]


class BlobPart(TypedDict):
    type: Literal["blob"]
    modality: str
    mime_type: NotRequired[str]
    content: NotRequired[str]


class FilePart(TypedDict):
    type: Literal["file"]
    file_id: NotRequired[str]
    mime_type: NotRequired[str]
    modality: NotRequired[str]


class CompactionPart(TypedDict):
    """The summary that replaced earlier history."""

    type: Literal["compaction"]
    content: str


class ServerToolCallPart(TypedDict):
    type: Literal["server_tool_call"]
    server_tool_call: Any
    id: NotRequired[str]
    name: NotRequired[str]


class ServerToolCallResponsePart(TypedDict):
    type: Literal["server_tool_call_response"]
    server_tool_call_response: Any
    id: NotRequired[str]
    name: NotRequired[str]


MessagePart = (
    TextPart
    | ThinkingPart
    | ToolCallPart
    | ToolCallResponsePart
    | MediaUrlPart
    | UriPart
    | BinaryPart
    | BlobPart
    | FilePart
    | CompactionPart
    | ServerToolCallPart
    | ServerToolCallResponsePart
)


class InputMessage(TypedDict):
    role: Role
    parts: list[MessagePart]
    name: NotRequired[str]


class OutputMessage(InputMessage, total=False):
    finish_reason: str
    provider: str
    model: str
    api: str
    response_id: str


class ToolDefinition(TypedDict):
    name: str
    type: NotRequired[str]
    description: NotRequired[str]
    parameters: NotRequired[dict[str, Any]]
