"""Runs processors on requests, with no service around them."""

import json

from genai_collector.component.host import Host
from genai_collector.otlp.batch import Batch, Payload
from genai_collector.otlp.codec import json_decode
from genai_collector.otlp.signals import SIGNALS
from genai_collector.processors.normalize import NormalizeSettings
from genai_collector.processors.normalize.processor import Normalize
from tests.support.otlp import CAPTURES, attributes_of, items_of, span, traces

CAPTURE_NAMES = sorted(folder.name for folder in CAPTURES.iterdir() if folder.is_dir())
TRUTH = json.loads((CAPTURES / "truth.json").read_text())


def normalize():
    return Normalize(NormalizeSettings(), Host("normalize"))


def run(data, *processors, signal="traces"):
    batch = Batch(SIGNALS[signal], Payload(data, 1))
    for processor in processors:
        processor.apply(batch)
    return batch.close().data


def processed(attributes, *processors):
    """The attributes of one span after the processors."""
    (result,) = items_of("traces", run(traces(span(attributes=attributes)), *processors))
    return attributes_of(result)


def captured(name):
    """The signal and protobuf of each request of a capture that processors see."""
    for path in sorted((CAPTURES / name).iterdir()):
        signal, data = path.name.split(".")[1], path.read_bytes()
        if signal != "metrics":
            yield signal, json_decode.decode(SIGNALS[signal], data) if path.suffix == ".json" else data


def text(content):
    return {"type": "text", "content": content}


def message(role, *parts):
    return {"role": role, "parts": list(parts)}
