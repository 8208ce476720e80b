"""Emitters that no dialect knows: a request, a response, messages or usage under any key, where that is unmistakable.

Only what the standard attributes and the other dialects have left open is filled.
"""

import re
from typing import Any

from ...util.caching import BoundedCache, size_of_strings
from .. import names
from ..extraction import api_payloads, observations
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction
from ..extraction.keys import Keys, unflattened
from ..extraction.messages import is_dump, undumped
from ..extraction.source import Source
from ..rules.coercion import as_count
from ..vendors import counts
from ..vendors.chat_messages import ROLES
from ..vendors.fields import Fields, objects

_WANTED = (names.INPUT_MESSAGES, names.OUTPUT_MESSAGES, names.INPUT_TOKENS)
# What these hold is a tool's or an exception's, or is read by the rules.
_NEVER_READ = ("gen_ai.tool.", "exception.", "db.", "genai_collector.", *names.MESSAGE_ATTRIBUTES)
_NO_CONVERSATION = ("execute_tool", "retrieval", "embeddings", "create_agent")
_HINT = re.compile(rb"role|oken|kwargs|choices|candidates")
_SOUNDS_LIKE_OUTPUT = re.compile(r"output|response|completion|result|answer|repl(?:y|ies)", re.IGNORECASE)
_NAMES_A_MODEL = re.compile(r"(?:^|[._:])model(?:[._]?(?:name|id))?$", re.IGNORECASE)
_NAMES_TOOLS = re.compile(r"(?:^|[._:])(?:tools|functions)$")
_COUNTERPARTS = (("input", "output"), ("Input", "Output"), ("request", "response"), ("prompt", "completion"))
_MOST_EVENTS = 64


def _read(extraction: Extraction) -> None:
    source = extraction.source
    if not any(map(extraction.lacks, _WANTED)) or extraction.value(names.OPERATION_NAME) in _NO_CONVERSATION:
        return
    found_before = len(extraction.found)
    events = source.events
    for holder in (source, *(events if len(events) <= _MOST_EVENTS else (events[0], events[-1]))):
        if not holder.keys:
            continue
        keys, usage_prefix = _UNCLAIMED[holder.keys, extraction.claimed]
        for key in keys:
            if (dump := _dump(holder, key)) is not None:
                _read_dump(extraction, holder, key, dump)
        if usage_prefix is not None and extraction.lacks(names.INPUT_TOKENS):
            _read_flattened_usage(extraction, holder, usage_prefix)
    if type(body := undumped(source.body)) is dict and not source.name.startswith("gen_ai."):
        _read_dump(extraction, source, "", body)
    if len(extraction.found) > found_before:
        _read_neighbours(extraction, _UNCLAIMED[source.keys, extraction.claimed][0])


def _unclaimed(keys_and_claimed: tuple[tuple[str, ...], tuple[str, ...]]) -> tuple[list[str], str | None]:
    """The keys that are left to read, and the prefix of the first among them that names an input count."""
    keys, claimed = keys_and_claimed
    skipped = _NEVER_READ + tuple(prefix for prefix in claimed if prefix != "gen_ai.")
    left = [key for key in keys if not key.startswith(skipped)]
    for key in left:
        prefix, dot, last = key.rpartition(".")
        if "oken" in last and counts.meaning_of(last) == names.INPUT_TOKENS:
            return left, prefix + dot
    return left, None


_UNCLAIMED = BoundedCache(_unclaimed, lambda both: size_of_strings(both[0] + both[1]), 4 << 20)


def _dump(holder: Source, key: str) -> Any:
    text = holder.text(key)
    if text is None:
        value = holder.get(key)
        return (
            value
            if type(value) is dict or (type(value) is list and value and _may_be_data(value[0]))
            else None
        )
    if len(text) < 20 or not _HINT.search(text):
        return None
    value = undumped(holder.get(key))
    return value if type(value) in (dict, list) else None


def _may_be_data(value: Any) -> bool:
    return type(value) in (dict, list) or (type(value) is str and is_dump(value))


def _read_dump(extraction: Extraction, holder: Source, key: str, dump: Any) -> None:
    response = api_payloads.read_response(dump)
    has_answer = bool(response.messages) and _names_roles(dump)
    request = api_payloads.read_request(dump)
    is_conversation = _is_conversation(request.messages) and (
        _names_roles(dump) or _is_whole_request(dump, request)
    )
    is_output = has_answer and (
        not is_conversation
        or len(request.messages) == len(response.messages)
        or _SOUNDS_LIKE_OUTPUT.search(key)
    )
    if is_output and _is_conversation(response.messages):
        if extraction.lacks(names.OUTPUT_MESSAGES):
            api_payloads.offer_response(extraction, response)
        if _is_usage(response.usage) and not _is_a_wrapper(extraction):
            extraction.offer_usage(response.usage)
    elif is_conversation and extraction.lacks(names.INPUT_MESSAGES) and not _SOUNDS_LIKE_OUTPUT.search(key):
        api_payloads.offer_request(extraction, dump)
        _read_counterpart(extraction, holder, key)
    elif extraction.lacks(names.INPUT_TOKENS) and not _is_a_wrapper(extraction):
        extraction.offer_usage(next(filter(_is_usage, (dump, response.usage)), None))


def _names_roles(dump: Any, depth: int = 5) -> bool:
    """Whether it has the marks of a chat, and not only a text that might be a prompt."""
    if type(dump := undumped(dump)) is dict:
        is_message = (
            type(dump.get("role")) is str
            or "additional_kwargs" in dump
            or "lc" in dump
            or "finish_reason" in dump
        )
        dump = list(dump.values()) if not is_message else True
    return dump is True or (
        type(dump) is list
        and depth > 0
        and any(_names_roles(each, depth - 1) for each in dump if _may_be_data(each))
    )


def _is_whole_request(dump: Any, request: api_payloads.ApiRequest) -> bool:
    return type(request.model) is str and bool(request.instructions or request.tools or "temperature" in dump)


def _is_conversation(messages: list[Fields]) -> bool:
    roles_are_known = all(type(message["role"]) is str and message["role"] in ROLES for message in messages)
    return (
        roles_are_known
        and any(message["parts"] for message in messages)
        and sum(not message["parts"] for message in messages) <= len(messages) // 2
    )


def _is_usage(block: Any) -> bool:
    if type(block) is not dict:
        return False
    named = {
        counts.meaning_of(key)
        for key, value in block.items()
        if "oken" in key and as_count(value) is not None
    }
    return {names.INPUT_TOKENS, names.OUTPUT_TOKENS} <= named


def _is_a_wrapper(extraction: Extraction) -> bool:
    """Counts there would be a second report of the calls under it."""
    operation = extraction.value(names.OPERATION_NAME)
    return operation not in observations.MODEL_CALLS and (
        operation is not None or bool(set(extraction.claimed) - {"gen_ai."} - set(extraction.keys))
    )


def _read_flattened_usage(extraction: Extraction, holder: Source, prefix: str) -> None:
    if _is_usage(block := unflattened(holder, prefix)) and not _is_a_wrapper(extraction):
        extraction.offer_usage(
            {name: value for name, value in block.items() if "oken" in name or "cost" in name}
        )


def _read_counterpart(extraction: Extraction, holder: Source, key: str) -> None:
    """Beside a conversation under `x.input`, plain text under `x.output` is the answer."""
    for word, other in _COUNTERPARTS:
        if word in key and type(text := holder.get(key.replace(word, other))) is str and not is_dump(text):
            api_payloads.offer_output(extraction, extraction.dump(key.replace(word, other), holder))


def _read_neighbours(extraction: Extraction, keys: list[str]) -> None:
    """These names could be anyone's, but the record is now known to be about a model."""
    for key in keys:
        if extraction.lacks(names.REQUEST_MODEL) and _NAMES_A_MODEL.search(key):
            model = extraction.dump(key)
            extraction.offer(names.REQUEST_MODEL, model if type(model) is str else None)
        elif extraction.lacks(names.TOOL_DEFINITIONS) and _NAMES_TOOLS.search(key):
            extraction.offer(names.TOOL_DEFINITIONS, objects(extraction.dump(key)))


def _may_hold_more(keys: Keys, events: frozenset[str]) -> bool:
    return not all(map(keys.__contains__, _WANTED))


DIALECT = Dialect(
    "shapes", scopes=("",), read=_read, needs_reading=_may_hold_more, markers=("role", "oken", "kwargs")
)
