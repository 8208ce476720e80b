"""What must hold for any bytes given to each codec. Anything else that is raised is a finding."""

import io
import json
from contextlib import suppress

from genai_collector.cli.reader import read_documents
from genai_collector.config.loading import load
from genai_collector.config.options import Options
from genai_collector.genai import names
from genai_collector.genai.rules.rewriter import Rewriter
from genai_collector.otlp import splitting
from genai_collector.otlp.batch import Batch
from genai_collector.otlp.codec import compression, json_decode, json_encode
from genai_collector.otlp.codec.validate import validate
from genai_collector.otlp.codec.wire import BadData
from genai_collector.otlp.signals import METRICS, SIGNALS
from genai_collector.runtime.build import build_transforms
from genai_collector.storage import records
from genai_collector.util.jsontext import Unreadable

PROCESSORS = build_transforms(load(Options(redact=True, max_attribute_bytes=200, usage=True)), None).values()
REWRITERS = [Rewriter(), Rewriter("semconv", "all")]
ENCODINGS = ("gzip", "deflate", "zstd", "snappy")


def choose(options, data):
    """The first byte picks the variant."""
    return list(options)[data[0] % len(options) if data else 0], data[1:]


def protobuf(data):
    signal, data = choose(SIGNALS.values(), data)
    try:
        payloads = validate(signal, data, set())
    except BadData:
        return
    for payload in payloads:
        for half in splitting.halve(signal, payload) if payload.items > 1 else ():
            assert splitting.counted(signal, half.data) == half
        if signal is not METRICS:
            batch = Batch(signal, payload)
            for processor in PROCESSORS:
                processor.apply(batch)
            assert [each.items for each in validate(signal, batch.close().data, set())] == [payload.items]
        assert json_encode.encode(signal, payload.data).startswith(b"{")


def otlp_json(data):
    signal, data = choose(SIGNALS.values(), data)
    try:
        decoded = json_decode.decode(signal, data)
    except BadData:
        return
    try:
        general = json_decode.decode_message(signal.request.DESCRIPTOR, data)
    except BadData as error:
        # The shortcut skips an unknown field without reading its numbers.
        assert "number is infinity" in str(error)
    else:
        assert json_encode.encode(signal, decoded) == json_encode.encode(signal, general)
    for payload in validate(signal, decoded, set()):
        text = json_encode.encode(signal, payload.data)
        assert json_encode.encode(signal, json_decode.decode(signal, text)) == text


def messages(data):
    attribute, data = choose(names.MESSAGE_ATTRIBUTES, data)
    text = data.decode(errors="replace").encode()
    for rewriter in REWRITERS:
        try:
            result = rewriter.text(attribute, text, [])
        except Unreadable:
            continue
        assert rewriter.text(attribute, result, []) is result
        with suppress(Unreadable):
            general = rewriter.text_in_general(attribute, text, [])
            assert json.loads(result, parse_constant=str) == json.loads(general, parse_constant=str)


def compressed(data):
    encoding, data = choose(ENCODINGS, data)
    with suppress(BadData, compression.TooLarge):
        assert len(compression.decompress(encoding, data, 10_000)) <= 10_000


def queue_file(data):
    assert len(records.decode(data)[1]) <= len(data)


def offline_input(data):
    assert all(
        document.place for document in read_documents("file", io.BufferedReader(io.BytesIO(data)), None)
    )


TARGETS = {
    target.__name__: target
    for target in (protobuf, otlp_json, messages, compressed, queue_file, offline_input)
}
