"""What the templates call. Each returns plain values, which the templates escape."""

import difflib
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from ....util.terminal import human_bytes
from ...changes import Change, changes, fields_of, lines_of, shorten_base64
from .. import formats
from ..messages import Message, Part, with_results_at_their_calls
from ..trace import Step, Trace

# No script runs in these.
_DRAWABLE = re.compile(r"image/(?:png|jpeg|gif|webp|avif|bmp)|(?:audio|video)/[a-z0-9.+-]{1,40}")
_BASE64 = re.compile(r"[A-Za-z0-9+/]++=*+")
_REMOTE = re.compile(r"https?://[^\s/]", re.IGNORECASE)
_LARGEST_INLINE = 16 << 20
_MOST_LINES = 1500
_AS_PLAIN_BASE64 = str.maketrans("-_", "+/", "\r\n")


class Turn(NamedTuple):
    step: Step
    messages: list[Message]


def turns(trace: Trace) -> list[Turn]:
    """The whole trace's conversation, each message once, by the step that it first came in."""
    steps = sorted(trace.steps, key=lambda step: step.start if step.call or step.is_tool else step.end)
    paired = iter(with_results_at_their_calls([message for step in steps for message in step.new_messages]))
    found = [Turn(step, [each for _ in step.new_messages if (each := next(paired)).parts]) for step in steps]
    return [turn for turn in found if turn.messages or turn.step.error]


def conversation(step: Step) -> list[Message]:
    return [message for message in with_results_at_their_calls(step.messages()) if message.parts]


def data_url(part: Part) -> str | None:
    """For inline media that is safe to draw. A browser tells the kinds of image apart by itself."""
    mime_type = "image/png" if part.name == "image" else part.name.lower()
    data = part.base64.translate(_AS_PLAIN_BASE64)
    is_safe = _DRAWABLE.fullmatch(mime_type) and len(data) <= _LARGEST_INLINE and _BASE64.fullmatch(data)
    return f"data:{mime_type};base64,{data}" if is_safe else None


def is_remote(url: str) -> bool:
    return bool(_REMOTE.match(url))


def indented(text: str) -> str:
    """JSON that is too long for one line."""
    with suppress(ValueError, RecursionError):
        text = (
            msgspec.json.format(text, indent=2 if len(text) > 80 else 0)
            if text.startswith(("[", "{"))
            else text
        )
    return shorten_base64(text)


def attributes(step: Step) -> dict[str, dict[str, str]]:
    record = step.seen.record
    groups = {
        "Span": fields_of(record),
        "Resource": {key: record.resource.value(key) for key in record.resource.keys},
    }
    return {
        title: {
            key: "\n".join(lines_of(value))
            for key, value in fields.items()
            if key != "status" or value.string_value
        }
        for title, fields in groups.items()
    }


def marked_changes(step: Step) -> list[tuple[str, list[tuple[str, bool]], list[tuple[str, bool]]]]:
    """Each field that changed, with its lines before and after, and whether each line differs."""
    before = step.seen.before
    return (
        [(change.field, *_marked(change)) for change in changes(before, step.seen.record)] if before else []
    )


def _marked(change: Change) -> tuple[list[tuple[str, bool]], list[tuple[str, bool]]]:
    old, new = (lines[:_MOST_LINES] + ["…"] * (len(lines) > _MOST_LINES) for lines in change[1:])
    blocks = difflib.SequenceMatcher(
        None, [line.rstrip(",") for line in old], [line.rstrip(",") for line in new]
    ).get_matching_blocks()
    same_old = {block.a + offset for block in blocks for offset in range(block.size)}
    same_new = {block.b + offset for block in blocks for offset in range(block.size)}
    return (
        [(line, number not in same_old) for number, line in enumerate(old)],
        [(line, number not in same_new) for number, line in enumerate(new)],
    )


def bar(step: Step, trace: Trace) -> tuple[float, float]:
    """Its start and its width, in percent."""
    whole = max(trace.end - trace.start, 1)
    start = min(100 * max(step.start - trace.start, 0) / whole, 99.5)
    return round(start, 2), round(max(100 * (step.end - step.start) / whole, 0.5), 2)


FILTERS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        *(turns, conversation, data_url, is_remote, indented, attributes, marked_changes, bar, human_bytes),
        *(formats.moment, formats.duration, formats.dollars, formats.counted),
    )
} | {"grouped": "{:,.0f}".format}
