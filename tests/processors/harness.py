"""Runs processors on requests, with no service around them."""

import json

from genai_collector.config.normalize import NormalizeSettings
from genai_collector.metrics import REGISTRY
from genai_collector.otlp import json_decode
from genai_collector.otlp.batch import Batch, Payload
from genai_collector.otlp.signals import SIGNALS
from genai_collector.processors.base import Context
from genai_collector.processors.normalize import Normalize
from tests.support.otlp import CAPTURES, attributes_of, items_of, span, traces

CAPTURE_NAMES = sorted(folder.name for folder in CAPTURES.iterdir() if folder.is_dir())
TRUTH = json.loads((CAPTURES / "truth.json").read_text())


def normalize():
    return Normalize(NormalizeSettings(), Context("normalize"))


def run(data, *processors, signal="traces"):
    batch = Batch(SIGNALS[signal], Payload(data, 1))
    for processor in processors:
        processor.process(batch)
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


def total(name, **labels):
    """The sum of the series of a metric that have these labels; for a histogram, its count."""
    metric = REGISTRY[f"genai_collector_{name}"]
    return sum(
        sum(series.numbers()[:-1]) if metric.kind == "histogram" else series.value
        for values, series in metric.series.items()
        if labels.items() <= dict(zip(metric.label_names, values, strict=True)).items()
    )


def text(content):
    return {"type": "text", "content": content}


def message(role, *parts):
    return {"role": role, "parts": list(parts)}
