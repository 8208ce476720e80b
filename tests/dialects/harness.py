"""Drives the `normalize` processor without a service."""

import json

from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from genai_collector.component.host import Host
from genai_collector.genai import names
from genai_collector.otlp.batch import Batch, Payload
from genai_collector.otlp.codec import json_decode
from genai_collector.otlp.signals import SIGNALS
from genai_collector.processors.normalize import NormalizeSettings
from genai_collector.processors.normalize.processor import Normalize
from tests.support.otlp import CAPTURES, attributes_of, items_of, key_values, logs, span, traces

MANIFEST = json.loads((CAPTURES / "manifest.json").read_bytes())
TRUTH = json.loads((CAPTURES / "truth.json").read_bytes())


def normalize(signal, data, name="normalize", **settings):
    batch = Batch(SIGNALS[signal], Payload(data, 0))
    Normalize(NormalizeSettings(**settings), Host(name)).apply(batch)
    return batch.close().data


def requests_of(capture):
    """The signal and the protobuf of each request of a capture, except for metrics."""
    for entry in MANIFEST[capture]["files"]:
        _, signal, encoding = entry["file"].split(".")
        if signal != "metrics":
            body = (CAPTURES / capture / entry["file"]).read_bytes()
            yield signal, json_decode.decode(SIGNALS[signal], body) if encoding == "json" else body


def parsed(item):
    """An item's attributes, with those that hold messages parsed where they can be."""
    attributes = attributes_of(item)
    for key in names.MESSAGE_ATTRIBUTES:
        if isinstance(attributes.get(key), str):
            try:
                attributes[key] = json.loads(attributes[key])
            except ValueError:
                continue
    return attributes


def normalized_items(capture, **settings):
    return [
        item
        for signal, data in requests_of(capture)
        for item in items_of(signal, normalize(signal, data, **settings))
    ]


def event(name, attributes):
    return Span.Event(name=name, attributes=key_values(attributes))


def normalized_span(attributes, name="call", events=(), **settings):
    """The span after one pass. A second must change nothing."""
    once = normalize("traces", traces(span(name, attributes, events=events)), **settings)
    assert normalize("traces", once, **settings) == once
    return items_of("traces", once)[0]


def converted(attributes, name="call", events=(), **settings):
    return parsed(normalized_span(attributes, name, events, **settings))


def converted_record(name, body, attributes=None, **settings):
    (held,) = key_values({"body": body})
    record = LogRecord(event_name=name, body=held.value, attributes=key_values(attributes or {}))
    once = normalize("logs", logs(record), **settings)
    assert normalize("logs", once, **settings) == once
    (result,) = items_of("logs", once)
    assert result.body == record.body
    return parsed(result)


def text(content):
    return {"type": "text", "content": content}


def message(role, *parts, **fields):
    return {
        "role": role,
        "parts": [text(part) if isinstance(part, str) else part for part in parts],
        **fields,
    }


def call(call_id, name, arguments):
    return {"type": "tool_call", "id": call_id, "name": name, "arguments": arguments}


def response(call_id, value, **fields):
    return {"type": "tool_call_response", "id": call_id, "response": value, **fields}


def thinking(content, **fields):
    return {"type": "thinking", "content": content, **fields}
