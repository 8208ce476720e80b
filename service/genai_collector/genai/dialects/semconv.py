"""The conventions' own older attributes and events, and the spellings that grew up around them."""

from .. import names
from ..extraction import api_payloads, events
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction
from ..extraction.messages import parsed_or_text
from ..extraction.source import Source
from ..vendors import counts
from . import strands

_ALIASES = {
    "gen_ai.system": names.PROVIDER_NAME,
    "gen_ai.response.prompt_tokens": names.INPUT_TOKENS,
    "gen_ai.response.completion_tokens": names.OUTPUT_TOKENS,
    "gen_ai.response.finish_reason": names.FINISH_REASONS,
    "anthropic.message.stop_reason": names.FINISH_REASONS,
}
# Before there was an event for each message, one held the whole prompt and one the whole completion.
_WHOLE = {"gen_ai.content.prompt": "gen_ai.prompt", "gen_ai.content.completion": "gen_ai.completion"}
_BODY = "gen_ai.event.content"

_EVENT_NAMES = frozenset({*events.ROLE_OF, *_WHOLE})
_USAGE = "gen_ai.usage."


def _count_of(key: str) -> str | None:
    target = counts.meaning_of(key.removeprefix(_USAGE)) if key.startswith(_USAGE) else None
    return target if target in counts.TARGETS else None


def _read(extraction: Extraction) -> None:
    # LangSmith has the input and output of every kind of step there.
    if "langsmith." not in extraction.claimed:
        if "gen_ai.prompt" in extraction.keys and extraction.wants(names.INPUT_MESSAGES):
            api_payloads.offer_input_at(extraction, "gen_ai.prompt", "gen_ai.prompt")
        if "gen_ai.completion" in extraction.keys and extraction.wants(names.OUTPUT_MESSAGES):
            api_payloads.offer_output(extraction, extraction.dump("gen_ai.completion"), "gen_ai.completion")
    # Strands uses the same event names, with other contents.
    if not strands.DIALECT.matches(extraction.keys):
        _read_events(extraction)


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
            offer = api_payloads.offer_output if key == "gen_ai.completion" else api_payloads.offer_input
            offer(extraction, extraction.dump(key, event), (position, key))
    conversation.offer(extraction)
    if names.OUTPUT_MESSAGES in extraction.found and extraction.keys.any_of(
        names.REQUEST_MODEL, names.RESPONSE_MODEL
    ):
        extraction.offer(names.OPERATION_NAME, "chat")


def _body(extraction: Extraction, event: Source) -> object:
    if _BODY in event:
        return extraction.json(_BODY, event)
    fields = events.fields_of(event)
    if type(message := parsed_or_text(fields.get("message"))) is dict:
        fields["message"] = message
    return fields


DIALECT = Dialect(
    "semconv",
    ("gen_ai.",),
    aliases=_ALIASES,
    alias_of=_count_of,
    read=_read,
    needs_reading=lambda keys, events: bool(events) or keys.any_of(*_WHOLE.values()),
    events=_EVENT_NAMES,
    namespaces=("gen_ai.",),
    input_copies=("gen_ai.prompt",),
)
