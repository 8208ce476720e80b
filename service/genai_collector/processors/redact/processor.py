"""Finds the spans, log records and values that may hold a secret, and has them redacted."""

import logging
import re
from collections.abc import Mapping, Sequence
from typing import Any

import re2

from ...component.host import Host
from ...component.interfaces import Transform
from ...config.errors import ConfigError
from ...genai import names
from ...otlp import views_pb2 as views
from ...otlp.batch import Batch
from ...otlp.record import Record
from ...telemetry.metrics import counter
from ...util.recall import SHORTEST, Recall
from ...util.search import hash64
from . import DetectorName, RedactSettings, credentials, named_secrets, personal
from .content import drop_content, drop_from_header
from .detector import Detector, SensitiveKey
from .masker import Masker
from .phones import phone_detectors
from .repeated import redact_messages, redact_whole
from .structured import redact_name, redact_value

log = logging.getLogger(__name__)

REDACTIONS = counter(
    "genai_collector_redactions_total",
    "Secrets masked, by detector; `content` for values dropped, `withheld` for values that could not be read.",
    "processor",
    "detector",
)

_SHORTEST_HASH_KEY = 16
# A smaller record is searched as quickly as it is taken apart.
_SHORTEST_RECALLED = 10 << 10
_REPEATED = {
    names.INPUT_MESSAGES: redact_messages,
    names.SYSTEM_INSTRUCTIONS: redact_whole,
    names.TOOL_DEFINITIONS: redact_whole,
}
# By key, the attributes of a record that may have been seen before.
type Recalls = Mapping[str, Recall]
_NO_RECALLS: Recalls = {}


class Redact(Transform):
    def __init__(self, settings: RedactSettings, host: Host) -> None:
        self._name = host.name
        self._drops = settings.mode == "drop"
        self.opens_from = 0 if self._drops else _SHORTEST_RECALLED
        self._kept_keys = frozenset(settings.keep_attributes)
        chosen = _detectors(settings)
        self._masker = Masker(
            [each for each in chosen if isinstance(each, Detector)],
            [each for each in chosen if isinstance(each, SensitiveKey)],
            _hash_key(settings),
        )
        self._prefilter = self._masker.prefilter
        self._warned = False
        self._asker = object()
        self._remembered_keys = [
            key
            for key in _REPEATED
            if key not in self._kept_keys and not self._prefilter.suspects(key.encode() + b"\x12")
        ]

    def apply(self, batch: Batch) -> None:
        self.conceal(batch)
        for detector, count in self._masker.counts.items():
            REDACTIONS.labels(self._name, detector).inc(count)

    def conceal(self, batch: Batch) -> None:
        self._masker.counts.clear()
        if self._drops:
            self._drop_content(batch)
        for header in batch.headers():
            if self._prefilter.suspects(header.encode()):
                self._mask_attributes(header.record)
        for scope in batch.scopes:
            recalls = {
                index: found for index, record in scope.opened.items() if (found := self._recalls_of(record))
            }
            encoded = batch.encode(scope, without=recalls)
            indexes = list(encoded)
            suspects = [indexes[position] for position in self._prefilter.among(list(encoded.values()))]
            for index in (*suspects, *recalls):
                record = scope.open(index)
                if (
                    self._mask_record(record, recalls.get(index, _NO_RECALLS))
                    and "redact" not in record.fired
                ):
                    record.fired.append("redact")

    def _drop_content(self, batch: Batch) -> None:
        batch.forget_unknown_fields()
        for header in batch.headers():
            self._masker.counts["content"] += drop_from_header(header, self._kept_keys)
        for record in batch.records():
            if dropped := drop_content(record, self._kept_keys):
                self._masker.counts["content"] += dropped
                record.fired.append("redact")

    def _recalls_of(self, record: Record) -> Recalls:
        if len(record.arrived) < _SHORTEST_RECALLED or record.dropped:
            return _NO_RECALLS
        recalls = {}
        for key in self._remembered_keys:
            text = (
                record.keys.count(key) == 1 and record.attributes[record.keys.index(key)].value.string_value
            )
            if text and len(text) >= SHORTEST and (recall := self._recall(record, key, text)):
                recalls[key] = recall
        return recalls

    def _recall(self, record: Record, key: str, text: bytes) -> Recall | None:
        """A history belongs to one trace. Every trace has the same instructions and tools."""
        if key == names.INPUT_MESSAGES:
            return record.recall(self._asker, text)
        return Recall.of((self._asker, hash64(text)), text)

    def _mask_record(self, record: Record, recalls: Recalls = _NO_RECALLS) -> bool:
        message = record.message
        changed = self._mask_attributes(record, recalls) | self._mask_field(message, "name")
        if isinstance(message, views.Span):
            changed |= self._mask_field(message.status, "message")
            for event in record.events:
                changed |= self._mask_record(event)
            for link in message.links:
                changed |= self._mask_attributes(Record(link))
        elif isinstance(message, views.LogRecord):
            changed |= self._mask_value("", message.body)
        record.changed |= changed
        return changed

    def _mask_attributes(self, record: Record, recalls: Recalls = _NO_RECALLS) -> bool:
        changed = renamed = False
        attributes = record.attributes
        for key, recall in recalls.items():
            changed |= self._mask_value(key, attributes[record.keys.index(key)].value, recall)
        if recalls:
            attributes = [
                each for key, each in zip(record.keys, attributes, strict=True) if key not in recalls
            ]
        for index in self._prefilter.among([attribute.SerializeToString() for attribute in attributes]):
            attribute = attributes[index]
            if attribute.key not in self._kept_keys:
                changed |= self._mask_value(attribute.key, attribute.value)
                renamed |= self._mask_field(attribute, "key")
        if renamed:
            record.reindex()
        record.changed |= changed
        return changed or renamed

    def _mask_field(self, message: Any, field: str) -> bool:
        text = getattr(message, field)
        try:
            masked = (
                redact_name(self._masker, text) if text and self._prefilter.suspects(text.encode()) else text
            )
        except Exception as error:
            masked = self._withheld(error).decode()
        if masked != text:
            setattr(message, field, masked)
        return bool(masked != text)

    def _mask_value(self, key: str, value: views.Value, recall: Recall | None = None) -> bool:
        try:
            if recall:
                if changed := (masked := _REPEATED[key](self._masker, recall)) is not recall.text:
                    value.string_value = masked
                return changed
            return redact_value(self._masker, value, self._masker.sensitive(key.encode()))
        except Exception as error:  # Whatever went wrong, the value must not pass.
            value.string_value = self._withheld(error)
            return True

    def _withheld(self, error: Exception) -> bytes:
        if not self._warned:
            self._warned = True
            log.warning("%s withheld a value that it failed to read (%s)", self._name, type(error).__name__)
        return self._masker.withhold()


def _detectors(settings: RedactSettings) -> list[Detector | SensitiveKey]:
    """Of two that find the same text, the earlier names the mask."""
    built_in: dict[DetectorName, Sequence[Detector | SensitiveKey]] = {
        "secret": (*credentials.DETECTORS, *named_secrets.DETECTORS, *personal.PIN),
        "email": personal.EMAIL,
        "iban": personal.IBAN,
        "card": personal.CARD,
        "ssn": personal.SSN,
        "phone": phone_detectors(settings.regions),
        "ip": personal.IP,
    }
    return [
        *(_custom(name, expression) for name, expression in settings.patterns.items()),
        *(each for name, group in built_in.items() if name in settings.detectors for each in group),
    ]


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
