"""Blocks that are kept from an earlier request change nothing in what a backend reads."""

import json
import zlib
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.prose import prose
from genai_collector.exporters import repeated
from genai_collector.exporters.repeated import WINDOW, gzipped
from genai_collector.genai import names
from genai_collector.otlp.batch import Payload
from genai_collector.otlp.codec.compression import compress
from genai_collector.otlp.codec.wire import delimited
from tests.support.otlp import span, traces

KEY = names.INPUT_MESSAGES.encode() + b"\x12"
KEYS = [names.INPUT_MESSAGES, "input.value"]


def read(body):
    """As a backend that stops after the first gzip member."""
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
    data = inflater.decompress(body)
    assert inflater.eof
    assert not inflater.unused_data
    return data


def request(*histories, key=names.INPUT_MESSAGES):
    values = (
        histories if key == names.INPUT_MESSAGES else [{"messages": each, "model": "m"} for each in histories]
    )
    spans = [span(attributes={"a": "b", key: json.dumps(each), "c": 1}) for each in values]
    return Payload(traces(*spans), len(spans))


def message(random, size):
    text = random.choice([prose(random, size, size), "a" * size, random.randbytes(size // 2).hex()])
    return {"role": "user", "parts": [{"type": "text", "content": text}]}


@settings(max_examples=40)
@given(seed=st.integers(), key=st.sampled_from(KEYS))
def test_histories_that_grow_branch_shrink_and_repeat_arrive_whole(seed, key):
    random = Random(seed)
    histories = [[message(random, random.choice([WINDOW - 3000, WINDOW, 3 * WINDOW]))] for _ in range(2)]
    for _ in range(12):
        sent = []
        for _ in range(random.randint(1, 3)):
            history = random.choice(histories)
            step = random.choice([*["grow"] * 5, "repeat", "branch", "edit", "shrink"])
            if step == "branch":
                histories.append(history := history.copy())
            if step in ("edit", "shrink") and len(history) > 1:
                history.pop(random.randrange(1, len(history)))
            if step not in ("repeat", "shrink"):
                history.append(message(random, random.choice([0, 300, 3000, 9000])))
            sent.append(history.copy())
        payload = request(*sent, key=key)
        assert read(gzipped(payload)) == payload.data


@pytest.mark.parametrize("after", [b"", b"\xff" * 20, b"\x01\x0a\xff\xff\xff\x7f", b"\x01\x0a\x81\x80\x02"])
@pytest.mark.parametrize("tail", [0, WINDOW - 4, WINDOW + 1, 2 * WINDOW])
def test_bytes_that_only_look_like_a_history_do_no_harm(after, tail):
    payload = Payload(b"x" * WINDOW + (KEY + after) * 3 + b"y" * tail, 1)
    for _ in range(3):
        assert read(gzipped(payload)) == payload.data


def test_a_history_that_seems_to_lie_inside_another_arrives_whole():
    inner = request([message(Random(1), 2 * WINDOW)] * 2, key="input.value").data
    payload = Payload(KEY + delimited(b"", delimited(b"\x0a", b"[" + inner + b"]")), 1)
    for _ in range(3):
        assert read(gzipped(payload)) == payload.data


@pytest.mark.parametrize("key", KEYS)
def test_a_history_is_compressed_once_and_comes_out_nearly_as_small(monkeypatch, key):
    worked, whole_blocks = [], repeated._whole_blocks
    monkeypatch.setattr(
        repeated,
        "_whole_blocks",
        lambda deflater, data: worked.append(len(data)) or whole_blocks(deflater, data),
    )
    random, history, ours, plain = Random(1), [], 0, 0
    for _ in range(60):
        history.append({"role": "user", "parts": [{"type": "text", "content": prose(random, 2000, 3000)}]})
        payload = request(history, key=key)
        ours, plain = ours + len(gzipped(payload)), plain + len(compress("gzip", payload.data))
    assert 0.9 * payload.size < sum(worked) < 1.2 * payload.size
    assert ours < 1.1 * plain
