"""Finds the spans, log records and values that may hold a secret, and has them redacted."""

import logging
import re
from typing import Any

import re2

from ...config.redact import RedactSettings
from ...errors import ConfigError
from ...metrics import Counter
from ...otlp import values
from ...otlp import views_pb2 as views
from ...otlp.batch import Batch, Group
from ...otlp.item import Item
from ...otlp.wire import delimited
from .. import recognize
from ..base import Context
from .content import drop_content
from .detectors import DETECTORS, TELLING_KEYS, Detector
from .masker import Masker
from .structured import redact_name, redact_value

log = logging.getLogger(__name__)

REDACTIONS = Counter(
    "genai_collector_redactions_total",
    "Secrets masked, by detector; `content` for values dropped, `withheld` for values that could not be read.",
    "processor",
    "detector",
)

_SHORTEST_HASH_KEY = 16


class Redact:
    def __init__(self, settings: RedactSettings, context: Context) -> None:
        self._name = context.name
        self._drops = settings.mode == "drop"
        self._kept_keys = frozenset(settings.keep_attributes)
        detectors = [_custom(name, expression) for name, expression in settings.patterns.items()]
        detectors += [
            each for name, group in DETECTORS.items() if name in settings.detectors for each in group
        ]
        keys = [key for key in TELLING_KEYS if key.name in settings.detectors]
        self._masker = Masker(detectors, keys, _hash_key(settings))
        self._warned = False

    def process(self, batch: Batch) -> None:
        counts = self._masker.counts
        if self._drops:
            self._drop_content(batch)
        for group in batch.groups:
            batch.envelope_changed |= self._mask_envelope(group)
            self._mask_items(group)
        for detector, count in counts.items():
            REDACTIONS.labels(self._name, detector).value += count
        counts.clear()

    def _drop_content(self, batch: Batch) -> None:
        for _, items in batch.containing(recognize.MARKERS):
            for item in filter(recognize.is_genai, items):
                if dropped := drop_content(item, self._kept_keys):
                    self._masker.counts["content"] += dropped
                    item.fired.append("redact")

    def _mask_items(self, group: Group) -> None:
        for item in map(group.open, self._masker.suspects(group.current())):
            if self._mask_item(item) and "redact" not in item.fired:
                item.fired.append("redact")

    def _mask_envelope(self, group: Group) -> bool:
        changed = False
        for pieces, view in (
            (group.resource_view.resource, views.Resource),
            (group.scope_view.scope, views.Scope),
        ):
            encoded = b"".join(pieces)
            if self._masker.suspect(encoded) and self._mask_attributes(
                item := Item(view.FromString(encoded))
            ):
                pieces[:] = [item.message.SerializeToString()]
                vars(group).pop("resource", None)
                changed = True
        return changed

    def _mask_item(self, item: Item) -> bool:
        message = item.message
        changed = self._mask_attributes(item) | self._mask_field(message, "name")
        if isinstance(message, views.Span):
            changed |= self._mask_field(message.status, "message")
            for event in item.events:
                changed |= self._mask_item(event)
            for link in message.links:
                changed |= self._mask_attributes(Item(link))
        elif isinstance(message, views.LogRecord):
            body = message.body
            if (redacted := self._redacted("", body)) is not body:
                message.body, changed = redacted, True
        item.changed |= changed
        return changed

    def _mask_attributes(self, item: Item) -> bool:
        changed = renamed = False
        attributes = item.attributes
        for index in self._masker.suspects([attribute.SerializeToString() for attribute in attributes]):
            attribute = attributes[index]
            key, encoded = attribute.key, attribute.value
            if key in self._kept_keys:
                continue
            if (redacted := self._redacted(key, encoded)) is not encoded:
                item.replace(attribute, redacted)
                changed = True
            renamed |= self._mask_field(attribute, "key")
        if renamed:
            item.reindex()
        return changed or renamed

    def _mask_field(self, message: Any, field: str) -> bool:
        text = getattr(message, field)
        try:
            masked = text and redact_name(self._masker, text)
        except Exception as error:
            masked = self._withheld(error).decode()
        if masked != text:
            setattr(message, field, masked)
        return bool(masked != text)

    def _redacted(self, key: str, encoded: bytes) -> bytes:
        try:
            return redact_value(self._masker, encoded, self._masker.telling(key.encode()))
        except Exception as error:  # Whatever went wrong, the value must not pass.
            return delimited(values.STRING, self._withheld(error))

    def _withheld(self, error: Exception) -> bytes:
        if not self._warned:
            self._warned = True
            log.warning("%s withheld a value that it failed to read (%s)", self._name, type(error).__name__)
        return self._masker.withhold()


def _custom(name: str, expression: str) -> Detector:
    if not re.fullmatch(r"[A-Za-z][\w-]{0,39}", name, re.ASCII):
        raise ConfigError(f"patterns: the name {name!r} must be up to 40 letters, digits, _ or -")
    detector = Detector(name, expression, custom=True)
    try:
        matches_nothing = detector.compiled.search(b"")
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise ConfigError(
            f"patterns.{name}: {reason} (the syntax is RE2's: no lookaround, no backreferences)"
        ) from None
    if matches_nothing:
        raise ConfigError(f"patterns.{name} matches the empty string; use + in place of * or ?")
    return detector


def _hash_key(settings: RedactSettings) -> bytes | None:
    if settings.mode != "hash":
        if settings.hash_key is not None:
            raise ConfigError("hash_key is used only with mode: hash")
        return None
    if len(settings.hash_key or "") < _SHORTEST_HASH_KEY:
        raise ConfigError(
            f"mode: hash needs a hash_key of at least {_SHORTEST_HASH_KEY} characters, "
            "such as hash_key: ${env:REDACT_KEY}"
        )
    return (settings.hash_key or "").encode(errors="surrogateescape")
