"""What holds for every input. The seeds are fixed, so a failure repeats."""

import copy
import itertools
import json
import os
import random

import pytest

from genai_collector.genai import names, shortcut
from genai_collector.genai.jsontext import Unreadable
from genai_collector.genai.rewriter import Rewriter
from genai_collector.genai.spelling import SPELLINGS
from tests.dialects.harness import converted
from tests.genai.generators import PAYLOADS, junk_attribute, usual_attribute

ROUNDS = int(os.environ.get("PROPERTY_ROUNDS", "1500"))

every_option = pytest.mark.parametrize(
    ("spelling", "strip_nulls"), list(itertools.product(("canonical", "semconv"), ("envelope", "all")))
)


def samples(generate, seed, rounds=ROUNDS):
    rng = random.Random(seed)
    return (generate(rng) for _ in range(rounds))


def rewritten(rewriter, attribute, text):
    try:
        return rewriter.text(attribute, text, [])
    except Unreadable:
        return text


@every_option
@pytest.mark.parametrize("generate", [junk_attribute, usual_attribute])
def test_twice_equals_once(generate, spelling, strip_nulls):
    rewriter = Rewriter(spelling, strip_nulls)
    for attribute, value in samples(generate, spelling + strip_nulls):
        once = rewritten(rewriter, attribute, json.dumps(value).encode())
        assert rewritten(rewriter, attribute, once) == once, value


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_shortcut_equals_the_general_path(spelling):
    rewriter, declined = Rewriter(spelling), 0
    for attribute, value in samples(usual_attribute, spelling):
        text, quick_rules, general_rules = json.dumps(value).encode(), [], []
        quick = shortcut.rewrite(attribute, text, SPELLINGS[spelling], quick_rules)
        if quick is None:
            declined += 1
            continue
        general = rewriter.text_in_general(attribute, text, general_rules)
        assert json.loads(quick) == json.loads(general), value
        assert (quick is text, sorted(quick_rules)) == (general is text, sorted(general_rules)), value
    assert declined < ROUNDS / 4


@every_option
def test_input_is_never_edited(spelling, strip_nulls):
    rewriter = Rewriter(spelling, strip_nulls)
    for attribute, value in samples(junk_attribute, "edits"):
        before = copy.deepcopy(value)
        try:
            rewriter.value(attribute, value, [])
        except Unreadable:
            continue
        assert json.dumps(value) == json.dumps(before)


@every_option
@pytest.mark.parametrize("generate", [junk_attribute, usual_attribute])
def test_structured_equals_string(spelling, strip_nulls, generate):
    for attribute, value in samples(generate, "structured", ROUNDS // 10):
        if isinstance(value, list):
            options = {"spelling": spelling, "strip_nulls": strip_nulls}
            structured = converted({attribute: value}, **options)
            assert structured == converted({attribute: json.dumps(value)}, **options), value


def test_damaged_text_is_rewritten_or_unreadable():
    rng, rewriter, reasons = random.Random("damage"), Rewriter(), set()
    for attribute, value in samples(junk_attribute, "damage"):
        text = json.dumps(value)
        cut = rng.randrange(len(text))
        text = (
            text[:cut] + rng.choice(("", "NaN", '"', "\\ud83d", "[" * 200_000)) + rng.choice(("", text[cut:]))
        )
        try:
            json.loads(result := rewriter.text(attribute, text.encode(), []))
        except Unreadable as error:
            reasons.add(error.reason)
        else:
            assert rewriter.text(attribute, result, []) == result
    assert reasons == {"truncated", "not_json", "too_deep", "wrong_shape"}


@pytest.mark.parametrize("payload", PAYLOADS)
@pytest.mark.parametrize(
    "neighbour", ['{"type":"reasoning","content":"x"}', '{"type":"text","text":"x","n":1}']
)
@pytest.mark.parametrize(
    "part",
    [
        '{"type":"tool_call","name":"f","id":null,"arguments":%s}',
        '{"type":"tool_call_response","response":%s}',
        '{"type":"tool_call_response","result":%s}',
        '{"type":"text","content":%s}',
        '{"type":"server_tool_call","server_tool_call":%s}',
        '{"type":"widget","anything":%s}',
        '{"type":"tool_use","id":"c","name":"f","input":%s}',
        '{"type":"tool_result","tool_use_id":"c","content":%s}',
        '{"type":"function_call","call_id":"c","name":"f","arguments":%s}',
    ],
)
def test_payloads_keep_their_bytes(part, neighbour, payload):
    text = f'[{{"role":"assistant","parts":[{neighbour},{part % payload}]}}]'.encode()
    result = Rewriter().text(names.INPUT_MESSAGES, text, [])
    assert result != text
    assert payload.encode() in result
