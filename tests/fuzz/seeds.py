"""Sound inputs for the fuzzer to start from."""

import json
import zlib
from random import Random

import cramjam

from genai_collector.genai import names
from genai_collector.otlp.batch import Payload
from genai_collector.otlp.codec import compression, json_encode
from genai_collector.otlp.codec.validate import validate
from genai_collector.otlp.signals import SIGNALS
from genai_collector.storage import records
from tests.support.arbitrary import fill, nested, request_with
from tests.support.otlp import BEFORE, CAPTURES, MESSAGES, span, traces


def seeds():
    chat = traces(span(attributes={MESSAGES: BEFORE}), span(attributes={MESSAGES: json.loads(BEFORE)}))
    tiny = request_with((b"gen_ai.k\xff", nested(1)))
    requests = [
        (0, SIGNALS["traces"], chat),
        (0, SIGNALS["traces"], validate(SIGNALS["traces"], tiny, set())[0].data),
    ]
    for index, signal in enumerate(SIGNALS.values()):
        candidates = [fill(Random(seed), signal.request()).SerializeToString() for seed in range(60)]
        candidates += [path.read_bytes() for path in CAPTURES.glob(f"*/*.{signal.name}.pb")]
        requests += [(index, signal, data) for data in candidates if len(data) < 6000]
    cases = map(json.loads, (CAPTURES.parent / "cases.jsonl").read_bytes().splitlines())
    snappy = [bytes(encode(chat)) for encode in (cramjam.snappy.compress, cramjam.snappy.compress_raw)]
    streams = [
        compression.compress("gzip", chat),
        zlib.compress(chat),
        compression.compress("zstd", chat),
        *snappy,
    ]
    return {
        "protobuf": [bytes([index]) + data for index, _, data in requests],
        "otlp_json": [bytes([index]) + json_encode.encode(signal, data) for index, signal, data in requests],
        "messages": [
            bytes([names.MESSAGE_ATTRIBUTES.index(case["attribute"])]) + case["input"].encode()
            for case in cases
        ],
        "compressed": [bytes([min(index, 3)]) + stream for index, stream in enumerate(streams)],
        "queue_file": [records.encode(Payload(chat, 2)) * 2],
        "offline_input": [chat, json_encode.encode(SIGNALS["traces"], chat), BEFORE.encode(), streams[0]],
    }
