"""Draws a span's conversation. Everything from the span is plain `Text`, so it is never read as markup."""

from collections.abc import Iterator
from typing import Any

from rich.console import Group, RenderableType
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from ..genai import names, parts
from ..otlp.record import STATUS_ERROR, Record
from ..util import jsontext
from ..util.jsontext import Unreadable
from ..util.terminal import human_bytes, printable

_ROLE_STYLES = {"system": "magenta", "user": "cyan", "assistant": "green", "tool": "yellow"}
_TOKENS = {
    "in": names.INPUT_TOKENS,
    "cached": names.CACHE_READ_TOKENS,
    "out": names.OUTPUT_TOKENS,
    "reasoning": names.REASONING_TOKENS,
}


def draw(span: Record, service: str, rules: list[str], max_characters: int | None) -> RenderableType:
    message = span.message
    title = " · ".join(_line(fact) for fact in (service, message.name, span.get(names.REQUEST_MODEL)) if fact)
    turns = Table.grid(padding=(0, 2))
    turns.add_column(justify="right", no_wrap=True, min_width=9, max_width=16)
    turns.add_column(overflow="fold")
    for role, its_parts in _turns(span):
        for index, part in enumerate(its_parts):
            label = Text("" if index else _line(role), f"bold {_ROLE_STYLES.get(role, 'white')}")
            turns.add_row(label, _part(part, max_characters))
    if message.status.code == STATUS_ERROR:
        turns.add_row(Text("error", "bold red"), Text(_block(message.status.message, max_characters)))
    facts = [f"{max(0, message.end_time_unix_nano - message.start_time_unix_nano) / 1e6:.0f} ms"]
    if tokens := [f"{_line(span.get(key))} {label}" for label, key in _TOKENS.items() if key in span]:
        facts.append(f"tokens: {', '.join(tokens)}")
    if isinstance(cost := span.get(names.COST_USD), float):
        facts.append(f"${cost:.4f}")
    if rules:
        facts.append(f"rules: {_line(', '.join(rules))}")
    facts.append(f"trace {message.trace_id.hex()}")
    return Group(Rule(Text(title, "bold"), align="left", style="dim"), turns, Text(" · ".join(facts), "dim"))


def _turns(span: Record) -> Iterator[tuple[str, list[Any]]]:
    if instructions := _entries(span, names.SYSTEM_INSTRUCTIONS):
        yield "system", instructions
    for message in _entries(span, names.INPUT_MESSAGES) + _entries(span, names.OUTPUT_MESSAGES):
        if isinstance(message, dict) and isinstance(message.get("parts"), list):
            yield str(message.get("role", "?")), message["parts"]
        else:
            yield "?", [message]
    if names.TOOL_CALL_ARGUMENTS in span or names.TOOL_CALL_RESULT in span:
        call = {
            "type": "tool_call",
            "name": span.get(names.TOOL_NAME),
            "arguments": span.get(names.TOOL_CALL_ARGUMENTS),
        }
        yield "tool", [call, {"type": "tool_call_response", "response": span.get(names.TOOL_CALL_RESULT)}]


def _entries(span: Record, key: str) -> list[Any]:
    try:
        value = span.messages(key)
    except Unreadable:
        value = span.get(key)
    return value if isinstance(value, list) else [value] if value else []


def _part(part: Any, limit: int | None) -> Text:
    match part:
        case {"type": "text", "content": content}:
            return Text(_block(content, limit))
        case {"type": "thinking" | "reasoning"}:
            content = part.get("content") or ("(redacted)" if part.get("redacted") else "")
            return Text(f"thinking: {_block(content, limit)}", "dim italic")
        case {"type": "tool_call"}:
            call = f"{_line(part.get('name', ''))}({_block(part.get('arguments', ''), limit)})"
            return Text(f"→ {call}", "yellow")
        case {"type": "tool_call_response"}:
            return Text(f"← {_block(part.get('response'), limit)}", "yellow")
        case {"content": str(content)} if parts.holds_inline_media(part):
            kind = parts.mime_type_of(part) or part.get("modality") or "data"
            return Text(f"[{_line(kind)}, {human_bytes(len(content) * 3 // 4)}]", "blue")
        case {"type": str(kind), "url": str(url)} | {"type": str(kind), "uri": str(url)}:
            shown = url.partition(",")[0][:80] if url.startswith("data:") else url
            return Text(f"[{_line(kind)}] {_block(shown, limit)}", "blue")
    return Text(_block(part, limit))


def _line(value: Any) -> str:
    return printable(str(value))


def _block(value: Any, limit: int | None) -> str:
    text = value if isinstance(value, str) else jsontext.dumps(value).decode()
    if limit and len(text) > limit:
        text = f"{text[:limit]}… ({len(text) - limit} more characters)"
    return "\n".join(map(printable, text.replace("\r\n", "\n").replace("\t", "    ").split("\n")))
