"""Scores the captures: does each fact of the conversation stand in the right kind of part, or
in the standard attribute of a tool's span?

Run `python -m tests.dialects.facts` for the score and the misses.
"""

import base64
import json
import re

from genai_collector.genai import names
from tests.dialects.harness import MANIFEST, TRUTH, normalized_items, parsed

_DUMP = re.compile(r"""\s*([\[{][\s\[{]*["']|\[?\w+\(\s*\w+=|\w+=')""")


def _places(attributes, with_tool_spans):
    """Each (kind of place, text) in one span or log record."""
    if names.UPSTREAM_COST_USD in attributes:
        yield "upstream_inference_cost", str(attributes[names.UPSTREAM_COST_USD])
    if with_tool_spans:
        yield "id", attributes.get(names.TOOL_CALL_ID, "")
        yield "serial", attributes.get(names.TOOL_CALL_ARGUMENTS, "")
        yield "result", attributes.get(names.TOOL_CALL_RESULT, "").replace("\\u2602", "\u2602")
        yield "description", attributes.get(names.TOOL_DESCRIPTION, "")
    lists = {key: value for key in names.MESSAGE_ATTRIBUTES if isinstance(value := attributes.get(key), list)}
    for tool in lists.get(names.TOOL_DEFINITIONS, ()):
        yield "description", tool.get("description", "") if isinstance(tool, dict) else ""
    system = {"role": "system", "parts": lists.get(names.SYSTEM_INSTRUCTIONS, ())}
    for message in (system, *lists.get(names.INPUT_MESSAGES, ()), *lists.get(names.OUTPUT_MESSAGES, ())):
        for part in message["parts"]:
            yield from _places_in_part(message["role"], part)


def _places_in_part(role, part):
    kind, content = part.get("type"), part.get("content", "")
    if kind == "text":
        # A dump or a repr that is left as text holds the facts, but no reader sees them.
        yield role, "" if not isinstance(content, str) or _DUMP.match(content) else content
        yield "signature", part.get("text_signature", "")
    elif kind == "thinking":
        yield "thinking", content
        yield "redacted" if part.get("redacted") else "signature", part.get("signature", "")
    elif kind == "image-url":
        yield "media", part["url"]
    elif kind in ("blob", "binary"):
        yield "media", base64.b64encode(content).decode() if isinstance(content, bytes) else content
    elif kind == "tool_call":
        yield "id", part.get("id", "")
        yield "serial", json.dumps(part.get("arguments"))
    elif kind == "tool_call_response":
        written = json.dumps(part.get("response"), ensure_ascii=False, default=repr)
        yield "result", written.replace("\\\\u2602", "\u2602")


def _place_of(fact):
    words = fact.split(".")
    if words[0] == "system":
        return "system"
    if "media" in words:
        return "media"
    return "user" if words[0].endswith("user") else "assistant" if words[-1] == "text" else words[-1]


def facts_of(capture):
    # An error's message belongs in the span's status, which is never touched.
    return [fact for fact in MANIFEST[capture]["facts_present"] if fact != "error.message"]


def misses(capture, with_tool_spans=True, **settings):
    return misses_among(normalized_items(capture, **settings), capture, with_tool_spans)


def misses_among(items, capture, with_tool_spans=True):
    places = {place for item in items for place in _places(parsed(item), with_tool_spans)}
    return [
        fact
        for fact in facts_of(capture)
        if not any(kind == _place_of(fact) and TRUTH["facts"][fact] in held for kind, held in places)
    ]


def score(captures, **settings):
    total = sum(len(facts_of(capture)) for capture in captures)
    return total - sum(len(misses(capture, **settings)) for capture in captures), total


if __name__ == "__main__":
    for title, settings in (
        ("In all", {}),
        ("In messages and tool definitions alone", {"with_tool_spans": False}),
    ):
        placed, total = score(MANIFEST, **settings)
        print(f"{title}: {placed} of {total} facts ({placed / total:.1%})")
    for capture in MANIFEST:
        if facts := misses(capture):
            print(f"  {capture}: {', '.join(facts)}")
