"""Flat messages, vendor blocks and tool definitions inside the standard keys."""

import json

import pytest

from genai_collector import names, normalize_messages, normalize_tool_definitions
from tests.dialects.harness import call, converted, message, response, text, thinking

URL = "https://m.example/a"
SCHEMA = {"type": "object", "properties": {"shelf": {"default": None}}}
ARGUMENTS = {"shelf": None}


def blob(modality, mime_type, content="AAEC", **fields):
    return {"type": "blob", "modality": modality, "mime_type": mime_type, "content": content, **fields}


def function(call_id, name, arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


BLOCKS = {
    "openai text": ({"type": "input_text", "text": "a"}, text("a")),
    "openai image": (
        {"type": "image_url", "image_url": {"url": URL, "detail": "low"}},
        {"type": "image-url", "url": URL, "detail": "low"},
    ),
    "openai inline image": (
        {"type": "input_image", "image_url": "data:image/png;base64,AAEC"},
        blob("image", "image/png"),
    ),
    "openai audio": (
        {"type": "input_audio", "input_audio": {"data": "AAEC", "format": "mp3"}},
        blob("audio", "audio/mpeg"),
    ),
    "openai document": (
        {"type": "file", "file": {"filename": "a.pdf", "file_data": "data:application/pdf;base64,AAEC"}},
        blob("document", "application/pdf", filename="a.pdf"),
    ),
    "openai file id": ({"type": "file", "file": {"file_id": "f1"}}, {"type": "file", "file_id": "f1"}),
    "openai image id": (
        {"type": "input_image", "file_id": "f1"},
        {"type": "file", "file_id": "f1", "modality": "image"},
    ),
    "openai file url": ({"type": "input_file", "file_url": URL}, {"type": "document-url", "url": URL}),
    "litellm cut image": (
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,[cut]"}},
        {"type": "image-url", "url": "data:image/png;base64,[cut]"},
    ),
    "anthropic text": (
        {"type": "text", "text": "a", "citations": None, "cache_control": {"type": "ephemeral"}},
        text("a") | {"cache_control": {"type": "ephemeral"}},
    ),
    "anthropic document": (
        {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": "AAEC"}},
        blob("document", "application/pdf"),
    ),
    "anthropic plain document": (
        {
            "type": "document",
            "title": "t",
            "source": {"type": "text", "media_type": "text/plain", "data": "a"},
        },
        text("a") | {"mime_type": "text/plain", "title": "t"},
    ),
    "anthropic file id": (
        {"type": "document", "source": {"type": "file", "file_id": "f1"}},
        {"type": "file", "file_id": "f1", "modality": "document"},
    ),
    "anthropic thinking": (
        {"type": "thinking", "thinking": "a", "signature": "s"},
        thinking("a", signature="s"),
    ),
    "anthropic redacted": (
        {"type": "redacted_thinking", "data": "s"},
        thinking("", signature="s", redacted=True),
    ),
    "anthropic call": (
        {"type": "tool_use", "id": "c", "name": "f", "input": ARGUMENTS},
        call("c", "f", ARGUMENTS),
    ),
    "anthropic failed tool": (
        {
            "type": "tool_result",
            "tool_use_id": "c",
            "content": [{"type": "text", "text": "a"}],
            "is_error": True,
        },
        response("c", [{"type": "text", "text": "a"}], is_error=True),
    ),
    "anthropic empty result": ({"type": "tool_result", "tool_use_id": "c"}, response("c", None)),
    "anthropic server tool": (
        {"type": "server_tool_use", "id": "c", "name": "web_search", "input": ARGUMENTS},
        {
            "type": "server_tool_call",
            "id": "c",
            "name": "web_search",
            "server_tool_call": {"type": "server_tool_use", "input": ARGUMENTS},
        },
    ),
    "gemini thought": ({"text": "a", "thought": True, "thoughtSignature": "s"}, thinking("a", signature="s")),
    "gemini signed text": (
        {"text": "a", "thought_signature": b"\0\1\2"},
        text("a") | {"text_signature": "AAEC"},
    ),
    "gemini bytes": (
        {"inline_data": {"mime_type": "audio/wav", "data": b"\0\1\2"}},
        blob("audio", "audio/wav"),
    ),
    "gemini file": (
        {"fileData": {"mimeType": "application/pdf", "fileUri": URL}},
        {"type": "document-url", "url": URL, "mime_type": "application/pdf"},
    ),
    "gemini signed call": (
        {"functionCall": {"id": "c", "name": "f", "args": ARGUMENTS}, "thoughtSignature": "s"},
        call("c", "f", ARGUMENTS) | {"signature": "s"},
    ),
    "gemini result": (
        {"function_response": {"id": "c", "name": "f", "response": ARGUMENTS}, "text": None},
        response("c", ARGUMENTS, name="f"),
    ),
    "bedrock image": ({"image": {"format": "png", "source": {"bytes": "AAEC"}}}, blob("image", "image/png")),
    "bedrock video": (
        {"video": {"format": "mp4", "source": {"s3Location": {"uri": "s3://b/a"}}}},
        {"type": "video-url", "url": "s3://b/a", "mime_type": "video/mp4"},
    ),
    "bedrock redacted": (
        {"reasoningContent": {"redactedContent": "s"}},
        thinking("", signature="s", redacted=True),
    ),
    "bedrock call": (
        {"toolUse": {"toolUseId": "c", "name": "f", "input": ARGUMENTS}},
        call("c", "f", ARGUMENTS),
    ),
    "strands left-out bytes": (
        {"type": "document", "content": {"format": "pdf", "name": "a", "source": {"bytes": "<replaced>"}}},
        {"type": "blob", "modality": "document", "mime_type": "application/pdf", "name": "a"},
    ),
    "vercel buffer": (
        {"type": "image", "mediaType": "image/png", "image": {"type": "Buffer", "data": [0, 1, 2]}},
        blob("image", "image/png"),
    ),
    "vercel typed array": (
        {"type": "file", "mediaType": "audio/wav", "data": {"0": 0, "1": 1, "2": 2}},
        blob("audio", "audio/wav"),
    ),
    "vercel signature": (
        {"type": "reasoning", "text": "a", "providerOptions": {"anthropic": {"signature": "s"}}},
        thinking("a", signature="s"),
    ),
    "vercel failed tool": (
        {
            "type": "tool-result",
            "toolCallId": "c",
            "toolName": "f",
            "output": {"type": "error-text", "value": "a"},
        },
        response("c", "a", name="f", is_error=True),
    ),
    "langchain audio": (
        {"type": "audio", "base64": "AAEC", "mime_type": "audio/wav"},
        blob("audio", "audio/wav"),
    ),
    "unknown": ({"type": "hologram", "text": "a", "depth": ARGUMENTS},) * 2,
    "media with no source": ({"type": "image", "source": {"type": "telepathy"}},) * 2,
}

MESSAGES = {
    "axflow call": (
        {"id": "m", "role": "assistant", "content": "", "created": 1, "functionCall": {"name": "f"}},
        message("assistant", {"type": "tool_call", "name": "f", "arguments": ""}, id="m", created=1),
    ),
    "axflow partial calls": (
        {"role": "assistant", "content": "", "toolCalls": [{"index": 0, "id": "c"}, function("d", "g", "{")]},
        message("assistant", call("c", "", ""), call("d", "g", "{")),
    ),
    "parallel calls": (
        {
            "role": "assistant",
            "tool_calls": [function("c", "f", "{}"), function("d", "f", "{}")],
            "content": "a",
            "reasoning_content": "b",
            "refusal": None,
        },
        message("assistant", thinking("b"), "a", call("c", "f", "{}"), call("d", "f", "{}")),
    ),
    "refusal": (
        {"role": "assistant", "content": None, "refusal": "no"},
        message("assistant", text("no") | {"refusal": True}),
    ),
    "spoken answer": (
        {"role": "assistant", "audio": {"id": "a1", "data": "AAEC", "transcript": "a"}},
        message("assistant", {"type": "blob", "modality": "audio", "content": "AAEC", "id": "a1"}, "a"),
    ),
    "signed thinking is not repeated": (
        {
            "role": "assistant",
            "reasoning_content": "a",
            "thinking_blocks": [{"type": "thinking", "thinking": "a", "signature": "s"}],
        },
        message("assistant", thinking("a", signature="s")),
    ),
    "a call is not repeated": (
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "c", "name": "f", "input": {}}],
            "tool_calls": [function("c", "f", "{}")],
        },
        message("assistant", call("c", "f", {})),
    ),
    "tool": ({"role": "tool", "tool_call_id": "c", "content": ""}, message("tool", response("c", ""))),
    "tool that returned nothing": (
        {"role": "tool", "tool_call_id": "c", "content": None},
        message("tool", response("c", None)),
    ),
    "legacy function": (
        {"role": "function", "name": "f", "content": "a"},
        message("tool", {"type": "tool_call_response", "name": "f", "response": "a"}),
    ),
    "litellm tool": (
        {"role": "tool", "parts": [text("a")], "tool_call_id": "c"},
        message("tool", response("c", "a")),
    ),
    "other role": ({"role": "developer", "content": "a", "name": "n"}, message("developer", "a", name="n")),
    "gemini": ({"role": "model", "parts": [{"text": "a"}]}, message("assistant", "a")),
    "choice": (
        {"index": 1, "finish_reason": "stop", "message": {"role": "assistant", "content": "a"}},
        message("assistant", "a", finish_reason="stop"),
    ),
    "responses reasoning": (
        {"type": "reasoning", "id": "r", "encrypted_content": "s", "summary": [{"text": "a"}, {"text": "b"}]},
        message("assistant", thinking("a", signature="s", id="r"), thinking("b")),
    ),
    "responses reasoning with no summary": (
        {"type": "reasoning", "encrypted_content": "s", "summary": []},
        message("assistant", thinking("", signature="s")),
    ),
    "responses call": (
        {"type": "function_call", "id": "i", "call_id": "c", "name": "f", "arguments": "{}"},
        message("assistant", call("c", "f", "{}") | {"item_id": "i"}),
    ),
    "responses result": (
        {"type": "function_call_output", "call_id": "c", "output": "a"},
        message("tool", response("c", "a")),
    ),
    "another item": (
        {"type": "item_reference", "id": "i"},
        message("assistant", {"type": "item_reference", "id": "i"}),
    ),
}

TOOL = {"name": "f", "description": "d", "parameters": SCHEMA}
NAMED = {"name": "f", "description": "d"}
TOOLS = {
    "openai": (
        {"type": "function", "function": TOOL | {"strict": True}},
        TOOL | {"type": "function", "strict": True},
    ),
    "anthropic": (NAMED | {"input_schema": SCHEMA}, TOOL),
    "vercel": (NAMED | {"inputSchema": SCHEMA}, TOOL),
    "bedrock": ({"toolSpec": NAMED | {"inputSchema": {"json": SCHEMA}}}, TOOL),
    "gemini": ({"functionDeclarations": [NAMED | {"parametersJsonSchema": SCHEMA}]}, TOOL),
    "built in": ({"type": "web_search"},) * 2,
}


@pytest.mark.parametrize(("block", "part"), BLOCKS.values(), ids=BLOCKS)
@pytest.mark.parametrize("holder", ["content", "parts"])
def test_block(holder, block, part):
    assert normalize_messages([{"role": "user", holder: [block]}]) == [message("user", part)]


@pytest.mark.parametrize(("flat", "expected"), MESSAGES.values(), ids=MESSAGES)
def test_message(flat, expected):
    assert converted({names.INPUT_MESSAGES: json.dumps([flat])})[names.INPUT_MESSAGES] == [expected]


@pytest.mark.parametrize(("tool", "expected"), TOOLS.values(), ids=TOOLS)
def test_tool(tool, expected):
    assert normalize_tool_definitions([tool]) == [expected]


def test_tools_on_an_axflow_message_fill_the_definitions():
    offer = {"tools": [{"type": "function", "function": TOOL}], "functions": [TOOL | {"name": "g"}]}
    attributes = {names.INPUT_MESSAGES: json.dumps([{"role": "user", "content": "a", **offer}] * 2)}

    result = converted(attributes, dialects=[])
    assert result[names.TOOL_DEFINITIONS] == [TOOL | {"type": "function"}, TOOL | {"name": "g"}]
    assert result[names.INPUT_MESSAGES] == [message("user", "a", **offer)] * 2

    assert converted(attributes | {names.TOOL_DEFINITIONS: "[]"})[names.TOOL_DEFINITIONS] == []
