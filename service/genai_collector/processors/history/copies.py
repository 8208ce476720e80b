"""Removes a dialect's own copies of a call's input, which the standard attributes stand for."""

import fnmatch
import re
from functools import lru_cache

from ...genai import names
from ...genai.extraction import events
from ...genai.extraction.dialect import Dialect
from ...genai.extraction.dialect_set import DIALECTS
from ...genai.extraction.keys import Keys
from ...otlp.record import Record
from .lists import ATTRIBUTES

_INPUT_EVENTS = {*events.ROLE_OF, "gen_ai.content.prompt"} - {events.CHOICE}


def remove(span: Record) -> None:
    held = tuple(attribute for attribute in ATTRIBUTES if attribute in span)
    keys, event_names = Keys(span.keys), {event.name for event in span.events}
    dialects = tuple(
        each.name for each in DIALECTS if each.matches(keys) or not event_names.isdisjoint(each.events)
    )
    is_copy = _pattern(dialects, held).match
    span.remove(*filter(is_copy, span.keys))
    for event in span.events:
        event.dropped = event.name in _INPUT_EVENTS and names.INPUT_MESSAGES in held
        event.remove(*held, *filter(is_copy, event.keys))
    span.changed = True
    span.remove_dropped_events()


@lru_cache(maxsize=256)
def _pattern(dialects: tuple[str, ...], held: tuple[str, ...]) -> re.Pattern[str]:
    globs = [
        glob
        for each in DIALECTS
        if each.name in dialects
        for target in held
        for glob in _copies(each, target)
    ]
    return re.compile("|".join(map(fnmatch.translate, globs)) or "(?!)")


def _copies(dialect: Dialect, target: str) -> list[str]:
    aliases = [key for key, each in dialect.aliases.items() if each == target]
    if target == names.INPUT_MESSAGES:
        return [*aliases, *dialect.input_copies, *filter(None, [dialect.request])]
    return [*aliases, *dialect.tool_copies] if target == names.TOOL_DEFINITIONS else aliases
