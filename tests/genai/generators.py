"""Strategies for the property tests: well-formed conversations, and junk made of the words we look for."""

import json

from hypothesis import strategies as st

from genai_collector.genai import names, parts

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
    messages choices usage generations kwargs model system contents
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


def one_of(*choices):
    return st.sampled_from(choices)


def some(*keys, values=(None, *WORDS)):
    return dict.fromkeys(keys, one_of(*values))


def merged(*objects):
    return st.tuples(*objects).map(
        lambda found: {key: value for each in found for key, value in each.items()}
    )


def objects_of(members):
    member = (
        st.tuples(st.just("type"), one_of(*TYPES, *VENDOR_TYPES))
        | st.tuples(st.just("role"), one_of(*ROLES, "model", "function"))
        | st.tuples(one_of(*KEYS), members)
        | st.tuples(one_of(*KEYS), one_of(*WORDS))
    )
    return st.lists(member, max_size=5).map(dict)


def nested(depth):
    scalars = one_of(None, True, False, 0, 7, 1.5, *WORDS)
    if not depth:
        return scalars
    inner = nested(depth - 1)
    return scalars | objects_of(inner) | st.lists(inner, max_size=2) | inner.map(json.dumps)


junk = nested(2)


def attributes(message, part, tool):
    """A message attribute's name, and a list of what it holds."""
    entries = {names.SYSTEM_INSTRUCTIONS: part, names.TOOL_DEFINITIONS: tool}
    return st.one_of(
        st.tuples(st.just(name), st.lists(entries.get(name, message), max_size=3))
        for name in names.MESSAGE_ATTRIBUTES
    )


_block = merged(st.fixed_dictionaries({"type": one_of(None, *TYPES, *VENDOR_TYPES)}), objects_of(junk))
_junk_message = merged(
    st.fixed_dictionaries({"role": one_of(None, "model", *ROLES)}),
    st.dictionaries(one_of("parts", "content"), st.lists(_block, max_size=3), min_size=1, max_size=1),
    objects_of(junk),
)
# Values that have roughly the shape of their attribute.
junk_attributes = attributes(_junk_message, _block, _block) | st.tuples(
    one_of(*names.MESSAGE_ATTRIBUTES), junk
)


def _usual_part(kind):
    fields = some(*parts.FIELDS[kind])
    if kind in parts.MEDIA:
        fields = some("modality", "file_id") | {"content": junk}
        fields |= some("uri", "url", values=(None, "https://m.example/a", "s3://b/a"))
        fields |= some("mime_type", "media_type", values=(None, "", "image/png", "application/pdf"))
    elif "redacted" in fields:
        fields |= some("redacted", values=(None, True, False))
    if kind in parts.PAYLOAD_OF:
        fields[parts.PAYLOAD_OF[kind]] = junk
    return st.fixed_dictionaries({"type": st.just(kind)}, optional=fields)


_part = st.one_of(map(_usual_part, parts.FIELDS))
# Values with only the target's fields.
usual_attributes = attributes(
    st.fixed_dictionaries(
        {"role": one_of(*ROLES), "parts": st.lists(_part, max_size=3)},
        optional=some("name", "finish_reason", "model", "api"),
    ),
    _part,
    st.fixed_dictionaries({}, optional=some("name", "type", "description") | {"parameters": junk}),
)
