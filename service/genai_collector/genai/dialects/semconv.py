"""The conventions' own older attributes and events, and the spellings that grew up around them."""

from .. import names
from ..extraction import events
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction
from ..extraction.keys import Keys
from ..extraction.messages import from_text, parsed_or_text
from ..extraction.source import Source
from . import strands

_ALIASES = {
    "gen_ai.system": names.PROVIDER_NAME,
    "gen_ai.prompt": names.INPUT_MESSAGES,
    "gen_ai.completion": names.OUTPUT_MESSAGES,
    "gen_ai.usage.prompt_tokens": names.INPUT_TOKENS,
    "gen_ai.usage.completion_tokens": names.OUTPUT_TOKENS,
    "gen_ai.usage.cache_read_input_tokens": names.CACHE_READ_TOKENS,
    "gen_ai.usage.input_tokens.cached": names.CACHE_READ_TOKENS,
    names.CACHE_WRITE_TOKENS: names.CACHE_CREATION_TOKENS,
    "gen_ai.usage.cache_creation_input_tokens": names.CACHE_CREATION_TOKENS,
    "gen_ai.usage.cache_write_input_tokens": names.CACHE_CREATION_TOKENS,
    "gen_ai.usage.reasoning_tokens": names.REASONING_TOKENS,
    "gen_ai.response.finish_reason": names.FINISH_REASONS,
    "anthropic.message.stop_reason": names.FINISH_REASONS,
}
# Before there was an event for each message, one held the whole prompt and one the whole completion.
_WHOLE = {"gen_ai.content.prompt": "gen_ai.prompt", "gen_ai.content.completion": "gen_ai.completion"}
_BODY = "gen_ai.event.content"

EVENT_NAMES = frozenset({*events.ROLE_OF, *_WHOLE})


def _read_events(extraction: Extraction) -> None:
    conversation = events.Conversation()
    source = extraction.source
    if source.name in events.ROLE_OF:
        body = source.body
        if type(decoded := parsed_or_text(body)) is dict and not decoded.keys().isdisjoint(events.FIELDS):
            body = decoded
        message = events.message(source.name, body or _body(extraction, source))
        conversation.add(source.name == events.CHOICE, [message])
    for position, event in enumerate(source.events):
        if event.name in events.ROLE_OF:
            if body := _body(extraction, event):
                held = (_BODY,) if _BODY in event else ("content", "message", "tool_calls")
                origins = [(position, key) for key in held if key in event]
                conversation.add(event.name == events.CHOICE, [events.message(event.name, body)], *origins)
        elif (key := _WHOLE.get(event.name)) and key in event:
            is_output = key == "gen_ai.completion"
            value = from_text(event.get(key), "assistant" if is_output else "user")
            if messages := extraction.shaped(_ALIASES[key], value):
                conversation.add(is_output, messages, (position, key))
    conversation.offer(extraction)


def _body(extraction: Extraction, event: Source) -> object:
    if _BODY in event:
        return extraction.json(_BODY, event)
    fields = events.fields_of(event)
    if type(message := parsed_or_text(fields.get("message"))) is dict:
        fields["message"] = message
    return fields


def _has_own_events(keys: Keys) -> bool:
    # Strands uses the same event names, with other contents.
    return not strands.DIALECT.matches(keys)


DIALECT = Dialect(
    "semconv", ("gen_ai.",), aliases=_ALIASES, namespaces=("gen_ai.", "langfuse.", "langsmith.", "mlflow.")
)
# Applies where a record, or one of its events, has one of EVENT_NAMES.
EVENTS = Dialect("semconv", (), _has_own_events, read=_read_events)
