"""Draws traces in a terminal. Everything from a span is plain `Text`, so it is never read as markup."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from ...util.terminal import human_bytes, printable
from ..changes import shorten_base64
from .calls import Usage
from .formats import counted, dollars, duration, moment
from .index import Summary
from .messages import Part
from .trace import Step, Trace

_ROLE_STYLES = {"system": "magenta", "user": "cyan", "assistant": "green", "tool": "yellow"}
_ROLE_WIDTH = 10
_DEEPEST = 12
_NARROWEST_TEXT = 30
_ID_DIGITS = 12


def draw_list(console: Console, traces: list[Summary]) -> None:
    """The newest comes last, nearest the prompt."""
    rows = [("STARTED", "TRACE", "DURATION", "SPANS", "TOKENS", "COST", "SERVICE", "NAME")]
    for each in reversed(traces):
        figures = (
            duration(each.end - each.start),
            str(each.spans),
            f"{each.tokens:,}" if each.tokens else "",
            dollars(each.cost),
        )
        rows.append(
            (
                moment(each.start),
                each.trace_id[:_ID_DIGITS],
                *figures,
                printable(each.service)[:24],
                printable(each.name)[:60],
            )
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row, error in zip(rows, ["", *(each.error for each in reversed(traces))], strict=True):
        cells = [
            cell.rjust(width) if 2 <= place <= 5 else cell.ljust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        line = Text("  ".join(cells).rstrip(), "bold" if row is rows[0] else "")
        console.print(line.append(f"  ✗ {printable(error)[:100]}" if error else "", "red"), soft_wrap=True)


def draw_trace(console: Console, trace: Trace, max_characters: int | None) -> None:
    """Its latest steps, under the totals so far."""
    facts = [
        moment(trace.start),
        duration(trace.end - trace.start),
        counted(trace.spans, "span"),
        *_usage(trace.usage),
    ]
    title = Text.assemble((f"trace {trace.trace_id}", "bold"), (f"  {' · '.join(facts)}", "dim"))
    console.print(
        title.append(f" · {counted(trace.errors, 'error')}" if trace.errors else "", "red"), soft_wrap=True
    )
    service = ""
    for step, branch, margin in _with_branches(trace.steps):
        facts = [f"+{duration(step.start - trace.start)}", duration(step.end - step.start)]
        facts += [step.service] * (step.service != service) + [step.model] * (step.model not in step.name)
        facts += _usage(step.usage, step)
        facts += [f"rules: {', '.join(step.seen.rules)}"] * (step.seen.is_live and bool(step.seen.rules))
        name = printable(step.name), "bold red" if step.error else "bold"
        console.print(
            Text.assemble((branch, "dim"), name, (f"  {printable(' · '.join(filter(None, facts)))}", "dim")),
            soft_wrap=True,
        )
        service = step.service
        for label, style, text in _details(step, max_characters):
            lines = text.wrap(
                console, max(console.width - len(margin) - _ROLE_WIDTH - 1, _NARROWEST_TEXT), overflow="fold"
            )
            for number, line in enumerate(lines):
                line.rstrip()
                console.print(
                    Text.assemble(
                        (margin, "dim"), (f"{'' if number else label:<{_ROLE_WIDTH}} ", style), line
                    ),
                    soft_wrap=True,
                )
    console.print()


def _with_branches(steps: list[Step]) -> list[tuple[Step, str, str]]:
    """Each step with the lines before its name, and those before its details."""
    drawn = []
    # Going up from the last: by depth, whether a step of that depth follows under the same parent.
    continues: dict[int, bool] = {}
    for step in reversed(steps):
        depth = min(step.depth, _DEEPEST)
        outer = "".join("│  " if continues.get(level) else "   " for level in range(1, depth))
        own = ("├─ ", "│  ") if continues.get(depth) else ("└─ ", "   ")
        branch, margin = (outer + each if depth else "" for each in own)
        drawn.append((step, branch, margin + ("│ " if continues.get(depth + 1) else "  ")))
        continues = {level: True for level in continues if level < depth} | {depth: True}
    return drawn[::-1]


def _usage(usage: Usage, step: Step | None = None) -> list[str]:
    tokens = step.call.tokens if step and step.call else None
    counts = {
        "in": usage.input,
        "cached": tokens and tokens.cache_read,
        "out": usage.output,
        "reasoning": tokens and tokens.reasoning,
    }
    return list(
        filter(
            None,
            [
                ", ".join(f"{count:,} {label}" for label, count in counts.items() if count),
                dollars(usage.cost),
            ],
        )
    )


def _details(step: Step, limit: int | None) -> Iterator[tuple[str, str, Text]]:
    """Each with a label, and that label's style."""
    if step.lacks_history and not step.seen.is_live:
        yield "", "", Text("(earlier messages are in a span that is missing)", "dim")
    for message in step.new_messages:
        for number, part in enumerate(message.parts):
            yield (
                "" if number else printable(message.role)[:_ROLE_WIDTH],
                _ROLE_STYLES.get(message.role, ""),
                _part(part, limit),
            )
    for line in step.log_lines:
        yield "log", "dim", Text(_block(line, limit))
    if step.error:
        yield "error", "bold red", Text(_block(step.error, limit), "red")


def _part(part: Part, limit: int | None) -> Text:
    text = _block(part.text, limit)
    match part.kind:
        case "thinking":
            return Text(f"thinking: {text}", "dim italic")
        case "call":
            return Text(f"→ {printable(part.name)}({text})", "yellow")
        case "result":
            return Text(f"← {text}", "yellow")
        case "media":
            size = f", {human_bytes(len(part.base64) * 3 // 4)}" if part.base64 else ""
            return Text(f"[{printable(part.name)}{size}] {text}", "blue")
    return Text(text)


def _block(text: str, limit: int | None) -> str:
    if limit and len(text := shorten_base64(text)) > limit:
        text = f"{text[:limit]}… ({len(text) - limit:,} more characters)"
    return "\n".join(map(printable, text.replace("\r\n", "\n").replace("\t", "    ").split("\n")))
