"""The GenAI message shape and its rules. Nothing here knows of OTLP or of networks."""

from ..util.jsontext import Unreadable
from . import names
from .api import (
    Call,
    normalize_messages,
    normalize_system_instructions,
    normalize_tool_definitions,
    to_attributes,
)
from .schema import (
    BinaryPart,
    BlobPart,
    CompactionPart,
    FilePart,
    InputMessage,
    MediaUrlPart,
    MessagePart,
    OutputMessage,
    Role,
    ServerToolCallPart,
    ServerToolCallResponsePart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolCallResponsePart,
    ToolDefinition,
    UriPart,
)
from .span_names import chat_span_name, execute_tool_span_name, invoke_agent_span_name
from .vendors.usage import provider_cost_attributes

__all__ = [
    "BinaryPart",
    "BlobPart",
    "Call",
    "CompactionPart",
    "FilePart",
    "InputMessage",
    "MediaUrlPart",
    "MessagePart",
    "OutputMessage",
    "Role",
    "ServerToolCallPart",
    "ServerToolCallResponsePart",
    "TextPart",
    "ThinkingPart",
    "ToolCallPart",
    "ToolCallResponsePart",
    "ToolDefinition",
    "Unreadable",
    "UriPart",
    "chat_span_name",
    "execute_tool_span_name",
    "invoke_agent_span_name",
    "names",
    "normalize_messages",
    "normalize_system_instructions",
    "normalize_tool_definitions",
    "provider_cost_attributes",
    "to_attributes",
]
