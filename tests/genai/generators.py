"""Seeded values for the property tests: well-formed conversations, and junk made of the words we look for."""

import json

from genai_collector.genai import names

TYPES = [
    *("text", "thinking", "reasoning", "tool_call", "tool_call_response", "compaction", "uri", "image-url"),
    *("audio-url", "video-url", "document-url", "blob", "binary", "file"),
]
VENDOR_TYPES = [
    *("input_text", "image", "image_url", "input_audio", "input_file", "document", "redacted_thinking"),
    *(
        "tool_use",
        "tool_result",
        "tool-call",
        "tool-result",
        "function_call",
        "function_call_output",
        "refusal",
    ),
    *("message", "function", "server_tool_use", "web_search_call", "file_data", "Buffer", "json", "base64"),
    *("summary_text", "human", "ai", "widget"),
]
ROLES = ["system", "user", "assistant", "tool"]
KEYS = """
    type type type role role parts parts content content text text id name arguments response result signature
    uri url modality mime_type media_type mediaType data source image_url file file_id file_data format bytes
    thinking summary encrypted_content thought thought_signature inline_data function_call function_response args
    toolUse toolResult reasoningContent reasoningText image input output value call_id tool_use_id tool_calls
    toolCalls functionCall function tool_call_id reasoning_content reasoning thinking_blocks refusal audio images
    transcript providerOptions anthropic redactedData message index kind tools functions parameters input_schema
    inputSchema json function_declarations toolSpec custom 0 finish_reason original_id
""".split()  # noqa: SIM905
WORDS = [
    "",
    "a",
    "null",
    "東京",
    "image",
    "png",
    "image/png",
    "https://m.example/a",
    "data:image/png;base64,AA==",
]
# Each is spelled as no encoder would spell it again.
PAYLOADS = [
    '{"b": null,  "a": [1.10, 1e2, -0, 18446744073709551616]}',
    '{"type":"reasoning", "uri": null, "k": 1, "k": 2}',
    '[ {"role": "user", "name": null, "parts": [{"type": "text", "text": "\\u00e9"}]} ]',
    '"{\\"a\\": null, \\"caf\\u00e9\\": \\/}"',
    '{"mean": NaN, "max": -Infinity}',
    '"cut \\ud83d"',
]


def junk(rng, depth=4, keys=KEYS):
    roll = rng.random()
    if depth and roll < 0.45:
        return junk_object(rng, depth, keys)
    if depth and roll < 0.6:
        return [junk(rng, depth - 1, keys) for _ in range(rng.randrange(3))]
    if depth and roll < 0.63:
        return json.dumps(junk(rng, depth - 1, keys))
    return rng.choice([None, None, True, False, 0, 7, 1.5, *WORDS])


def junk_object(rng, depth=4, keys=KEYS):
    members = {}
    for key in rng.choices(keys, k=rng.randrange(6)):
        if key == "type" and rng.random() < 0.9:
            members[key] = rng.choice(TYPES + VENDOR_TYPES)
        elif key == "role" and rng.random() < 0.9:
            members[key] = rng.choice([*ROLES, "model", "function"])
        else:
            members[key] = junk(rng, depth - 1, keys)
    return members


def junk_attribute(rng):
    """A message attribute, and a value that has roughly its shape."""
    attribute = rng.choice(names.MESSAGE_ATTRIBUTES)

    def block():
        return {"type": rng.choice([None, *TYPES, *VENDOR_TYPES])} | junk_object(rng, 3)

    def message():
        blocks = {rng.choice(("parts", "content")): [block() for _ in range(rng.randrange(4))]}
        return {"role": rng.choice([None, "model", *ROLES])} | blocks | junk_object(rng, 3)

    entry = message if attribute in (names.INPUT_MESSAGES, names.OUTPUT_MESSAGES) else block
    return attribute, junk(rng) if rng.random() < 0.1 else [entry() for _ in range(rng.randrange(4))]


def usual_attribute(rng):
    """A message attribute with only the target's fields, now and then on the wrong type of part."""

    def some(*keys, values=(None, *WORDS)):
        return {key: rng.choice(values) for key in keys if rng.random() < 0.25}

    def payloads(*keys):
        return {key: junk(rng, 2) for key in keys if rng.random() < 0.4}

    def fields_of(kind):
        if kind == "tool_call":
            return some("id", "name") | payloads("arguments")
        if kind == "tool_call_response":
            return some("id", "name") | payloads("response")
        if kind in ("text", "compaction"):
            return some("text_signature") | payloads("content")
        if kind in ("thinking", "reasoning"):
            redacted = some("redacted", values=(None, True, False))
            return some("signature", "provider_name") | redacted | payloads("content")
        return (
            some("modality", "file_id")
            | some("uri", "url", values=(None, "https://m.example/a", "s3://b/a"))
            | some("mime_type", "media_type", values=(None, "", "image/png", "application/pdf"))
            | payloads("content")
        )

    def part():
        kind = rng.choice(TYPES)
        return {"type": kind} | fields_of(kind if rng.random() < 0.95 else rng.choice(TYPES))

    def message():
        parts = [part() for _ in range(rng.randrange(4))]
        return {"role": rng.choice(ROLES), "parts": parts} | some("name", "finish_reason", "model", "api")

    def tool():
        return {"name": "f"} | some("type", "description") | payloads("parameters")

    attribute = rng.choice(names.MESSAGE_ATTRIBUTES)
    entry = {names.SYSTEM_INSTRUCTIONS: part, names.TOOL_DEFINITIONS: tool}.get(attribute, message)
    return attribute, [entry() for _ in range(rng.randrange(4))]
