"""Whatever the text, it is refused with a message or it runs."""

import re
from random import Random

import pytest

from genai_collector.config.errors import ConfigError
from genai_collector.otlp import splitting
from genai_collector.otlp.batch import Batch
from genai_collector.otlp.signals import SIGNALS
from genai_collector.ottl.converters import CONVERTERS
from genai_collector.ottl.editors import EDITORS
from genai_collector.ottl.paths import FIELDS
from tests.collector_components import cases
from tests.collector_components.harness import build

WORDS = [
    *'( ) [ ] { } , . : = == => + - * / " \\ not and or where nil true 0 -1 0x0 1e9 1.e999 é \0 cache request'.split(),  # noqa: SIM905
    *('""', '"\\xff"', '"("', '"%d"', "9" * 30, "9223372036854775807", "target =", "[]", "{}", "Now()"),
]
NAMES = [*CONVERTERS, *EDITORS, *(field for fields in FIELDS.values() for field in fields)]


def mutated(rng, text):
    tokens = re.findall(r'"(?:\\.|[^"])*"|\w+|\S', text)
    for _ in range(rng.randint(1, 2)):
        place = rng.randrange(len(tokens))
        if tokens[place] in NAMES and rng.random() < 0.8:
            tokens[place] = rng.choice(
                [name for name in NAMES if name[0].isupper() == tokens[place][0].isupper()]
            )
        else:
            tokens[place : place + rng.choice([0, 1, 1, 1])] = rng.choices(WORDS, k=rng.choice([0, 1, 1]))
    return " ".join(tokens)


def test_mutated_statements():
    accepted = 0
    for seed in range(4000):
        rng = Random(seed)
        context = rng.choice(list(cases.CONTEXTS))
        signal = SIGNALS[cases.CONTEXTS[context][0]]
        group = {"context": context, "statements": [mutated(rng, cases.statement(rng, context))]}
        try:
            processor = build(
                "transform", {"error_mode": "silent", f"{signal.name[:-1]}_statements": [group]}
            )
        except ConfigError as refusal:
            assert "at character" in str(refusal), group
            continue
        batch = Batch(signal, splitting.counted(signal, cases.request(rng, signal.name)))
        processor.apply(batch)
        signal.request.FromString(batch.close().data)
        accepted += 1
    assert accepted > 100


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ("Len(", ")"), ("1 + (", ")")])
def test_very_deep_nesting_is_refused(opening, closing):
    with pytest.raises(ConfigError, match="nested too deep"):
        build("transform", {"trace_statements": [f"set(span.name, {opening * 3000}1{closing * 3000})"]})
