"""Rules 1 to 3 for the Go Collector's transform processor, by parsing and by regular expressions."""

import json
from typing import Any

FEATURE_GATE = "--feature-gates=ottl.functions.enableLambda"

_INPUT, _OUTPUT, _SYSTEM, _TOOLS = (
    f'span.attributes["gen_ai.{name}"]'
    for name in ("input.messages", "output.messages", "system_instructions", "tool.definitions")
)


def _has(key: str, test: str = "fv != nil") -> str:
    """Indexing a lambda's parameter with a missing key is an error, so optional fields are searched for."""
    return f'Any(p, (fk, fv) => fk == "{key}" and {test})'


_KNOWN_MODALITY = _has("modality", 'IsMatch(fv, "^(image|audio|video|document)$$")')
_KNOWN_MIME_TYPE = _has("mime_type", 'IsMatch(fv, "^(image|audio|video)/")')

_URL_TYPE = f"""
    When(() => {_KNOWN_MODALITY}, Concat([p["modality"], "-url"], ""),
    When(() => not {_has("modality")} and {_KNOWN_MIME_TYPE},
         Concat([Substring(p["mime_type"], 0, 5), "-url"], ""), v))"""

_MEDIA_PART = f"""
    MapKeys(
      MapEach(
        Filter(p, (k, v) => v != nil
          and not (k == "modality" and p["type"] == "uri" and {_KNOWN_MODALITY})
          and not (k == "uri" and {_has("url", "fv == v")})),
        (k, v) => When(() => k == "type" and v == "uri", {_URL_TYPE}, v)),
      (k, _) => When(() => k == "uri" and not {_has("url")}, "url", k))"""

# Each step copies the part, so a part takes only the steps that its type needs.
_PART = f"""
    When(() => not IsMap(p), p,
    When(() => p["type"] == "reasoning",
         MapEach(Filter(p, (_, v) => v != nil), (k, v) => When(() => k == "type", "thinking", v)),
    When(() => p["type"] == "uri" or HasSuffix(p["type"], "-url"), {_MEDIA_PART},
         Filter(p, (k, v) => v != nil or k == "response"))))"""


def _parts(source: str) -> str:
    return f"MapEach(Filter({source}, (_, p) => p != nil), (_, p) => {_PART})"


def _messages(source: str) -> str:
    return f"""
        MapEach(Filter({source}, (_, m) => m != nil), (_, m) =>
          MapEach(Filter(m, (mk, mv) => mv != nil or mk == "parts"), (mk, mv) =>
            When(() => mk != "parts", mv, When(() => mv == nil, [], {_parts("mv")}))))"""


def _tools(source: str) -> str:
    return f"MapEach(Filter({source}, (_, t) => t != nil), (_, t) => Filter(t, (_, v) => v != nil))"


def _rewrite(attribute: str, expression: str, *triggers: str) -> str:
    # Go finds one literal much faster than it runs an alternation.
    needed = " or ".join(f'IsMatch({attribute}, "{trigger}")' for trigger in triggers)
    statement = f"set({attribute}, String({expression})) where IsString({attribute}) and ({needed})"
    return " ".join(statement.split())


def _transform(statements: list[str]) -> dict[str, Any]:
    """One look-up lets a span that is not a model call skip every statement."""
    group = {"conditions": ['span.attributes["gen_ai.operation.name"] != nil'], "statements": statements}
    return {"error_mode": "silent", "trace_statements": [group]}


def parsing() -> dict[str, Any]:
    triggers = ("null", "reasoning", "uri")
    return _transform(
        [
            _rewrite(_INPUT, _messages(f"ParseJSON({_INPUT})"), *triggers),
            _rewrite(_OUTPUT, _messages(f"ParseJSON({_OUTPUT})"), *triggers),
            _rewrite(_SYSTEM, _parts(f"ParseJSON({_SYSTEM})"), *triggers),
            _rewrite(_TOOLS, _tools(f"ParseJSON({_TOOLS})"), "null"),
        ]
    )


# Every pattern starts with a literal, which keeps Go's matcher on its fast path.
_NULLS = (r', ?"\w+": ?null', "")
_REPLACEMENTS = (
    (r'"type": ?"reasoning"', '"type":"thinking"'),
    (r'"type": ?"uri", ?"modality": ?"(image|audio|video|document)"', '"type":"$${1}-url"'),
    (r'"uri":', '"url":'),
    _NULLS,
)


def regex() -> dict[str, Any]:
    """Blind to nesting: it edits tool arguments and results too, and depends on the order of keys."""
    plan = {_INPUT: _REPLACEMENTS, _OUTPUT: _REPLACEMENTS, _SYSTEM: _REPLACEMENTS, _TOOLS: (_NULLS,)}
    return _transform(
        [
            f"replace_pattern({attribute}, {json.dumps(pattern)}, {json.dumps(replacement)})"
            for attribute, replacements in plan.items()
            for pattern, replacement in replacements
        ]
    )
