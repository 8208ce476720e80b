"""A span that is normalized without being opened comes out as an opened one does."""

import json
from random import Random

import pytest

from genai_collector.config.normalize import NormalizeSettings
from genai_collector.otlp import values
from genai_collector.otlp.batch import Batch, Payload
from genai_collector.otlp.signals import TRACES
from genai_collector.otlp.wire import delimited
from genai_collector.processors.base import Context
from genai_collector.processors.normalize import Normalize
from tests.genai.generators import junk_attribute, usual_attribute
from tests.support.otlp import BEFORE, MESSAGES, items_of

NORMALIZE = Normalize(NormalizeSettings(), Context("normalize"))


def attribute(key, value, form="usual"):
    key, value = delimited(b"\x0a", key.encode()), delimited(b"\x12", values.encode(value))
    forms = {"usual": key + value, "swapped": value + key, "extended": key + value + b"\x78\x01"}
    return delimited(b"\x4a", (forms | {"no key": value, "no value": key})[form])


def random_attribute(random):
    size = random.choice([0, 30, 16_300])
    key, value = random.choice(
        [
            usual_attribute(random),
            usual_attribute(random),
            junk_attribute(random),
            (
                MESSAGES,
                [
                    {
                        "role": "user",
                        "name": None,
                        "parts": [{"type": "text", "content": "x" * (size + random.randrange(99))}],
                    }
                ],
            ),
        ]
    )
    if random.random() < 0.85:
        return attribute(key, json.dumps(value))
    return random.choice(
        [
            attribute(MESSAGES, BEFORE, random.choice(["swapped", "extended", "no key", "no value"])),
            attribute(MESSAGES, json.loads(BEFORE)),
            attribute("gen_ai.usage.input_tokens", random.choice([7, "7", None])),
            attribute("gen_ai.system", "openai"),
            delimited(b"\x5a", b"\x1a" + attribute(MESSAGES, BEFORE)[1:]),
        ]
    )


@pytest.mark.parametrize("small_spans", [0, 200], ids=["whole request", "span by span"])
def test_both_ways_agree(small_spans):
    unopened = 0
    for seed in range(600):
        random = Random(seed)
        span = b"".join(random_attribute(random) for _ in range(random.randint(1, 4)))
        span += attribute("padding", "x" * 3000)
        spans = delimited(b"\x12", span) + b"\x12\x00" * small_spans
        payload = Payload(delimited(b"\x0a", delimited(b"\x12", spans)), 1 + small_spans)
        quick, general = Batch(TRACES, payload), Batch(TRACES, payload)
        general.groups[0].open(0)
        for batch in (quick, general):
            NORMALIZE.process(batch)
        assert items_of("traces", quick.close().data) == items_of("traces", general.close().data), seed
        assert quick.groups[0].rules() == general.rules()[0], seed
        unopened += bool(quick.rules()[0][0] and not quick.groups[0].opened)
    assert unopened > 120
