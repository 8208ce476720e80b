"""Where a record says how it was sampled: a span in its trace state, and a log record in two attributes."""

import re
from dataclasses import dataclass

from ...otlp.record import Record
from ...otlp.views_pb2 import Span
from .thresholds import spelled

_THRESHOLD, _RANDOMNESS = "sampling.threshold", "sampling.randomness"


@dataclass
class SamplingState:
    threshold: int | None
    randomness: int | None


def _entries(span: Record) -> tuple[dict[str, str], list[str]]:
    """The fields of OpenTelemetry's entry, and the other vendors' entries."""
    entries = [entry.strip() for entry in span.message.trace_state.split(",") if entry.strip()]
    own = next((entry[3:] for entry in entries if entry.startswith("ot=")), "")
    fields = {name: value for name, _, value in (each.partition(":") for each in own.split(";") if each)}
    return fields, [entry for entry in entries if not entry.startswith("ot=")]


def read(record: Record) -> SamplingState | None:
    """None if it is not valid."""
    if type(record.message) is Span:
        fields = _entries(record)[0]
        threshold, randomness = fields.get("th", ""), fields.get("rv", "")
    else:
        threshold, randomness = ((record.text(key) or b"").decode() for key in (_THRESHOLD, _RANDOMNESS))
    if not re.fullmatch(r"[0-9a-fA-F]{0,14} (?:[0-9a-fA-F]{14})?", f"{threshold} {randomness}"):
        return None
    return SamplingState(
        int(threshold.ljust(14, "0"), 16) if threshold else None, int(randomness, 16) if randomness else None
    )


def write(record: Record, threshold: int, randomness: int | None) -> None:
    own = {} if randomness is None else {"rv": f"{randomness:014x}"}
    own["th"] = spelled(threshold)
    if type(record.message) is not Span:
        for name, value in own.items():
            record.set(_THRESHOLD if name == "th" else _RANDOMNESS, value)
        return
    fields, others = _entries(record)
    entry = ";".join(
        f"{name}:{value}"
        for name, value in (own | {name: fields[name] for name in fields if name not in own}).items()
    )
    record.message.trace_state, record.changed = ",".join([f"ot={entry}", *others]), True
