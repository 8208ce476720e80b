"""What holds for every input."""

import copy
import json
import os
from contextlib import suppress

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from genai_collector.genai import names
from genai_collector.genai.rules.rewriter import Rewriter
from genai_collector.genai.rules.spelling import SPELLINGS
from genai_collector.util.jsontext import Unreadable
from tests.dialects.harness import converted
from tests.genai.generators import PAYLOADS, junk_attributes, usual_attributes

rewriters = st.builds(Rewriter, st.sampled_from(list(SPELLINGS)), st.sampled_from(["envelope", "all"]))
any_attributes = junk_attributes | usual_attributes
many = settings(max_examples=int(os.environ.get("PROPERTY_ROUNDS", "800")))


def with_types_swapped(sample):
    """The first part gets the type of the last, so that its fields are on the wrong type."""
    attribute, entries = copy.deepcopy(sample)
    parts = [part for entry in entries for part in entry.get("parts", [entry]) if "type" in part]
    if parts:
        parts[0]["type"] = parts[-1]["type"]
    return attribute, entries


def rewritten(rewriter, attribute, text):
    try:
        return rewriter.text(attribute, text, [])
    except Unreadable:
        return text


@many
@given(rewriters, any_attributes)
def test_twice_equals_once(rewriter, sample):
    attribute, value = sample
    once = rewritten(rewriter, attribute, json.dumps(value).encode())
    assert rewritten(rewriter, attribute, once) == once


@many
@given(st.sampled_from(list(SPELLINGS)), usual_attributes | usual_attributes.map(with_types_swapped))
def test_the_shortcut_equals_the_general_path(spelling, sample):
    attribute, value = sample
    text, quick_rules, general_rules = json.dumps(value).encode(), [], []
    quick = Rewriter(spelling).text_by_shortcut(attribute, text, quick_rules)
    assume(quick is not None)
    general = Rewriter(spelling).text_in_general(attribute, text, general_rules)
    assert json.loads(quick) == json.loads(general)
    assert (quick is text, sorted(quick_rules)) == (general is text, sorted(general_rules))


@many
@given(rewriters, junk_attributes)
def test_input_is_never_edited(rewriter, sample):
    attribute, value = sample
    before = json.dumps(value)
    with suppress(Unreadable):
        rewriter.value(attribute, value, [])
    assert json.dumps(value) == before


@given(st.sampled_from(list(SPELLINGS)), st.sampled_from(["envelope", "all"]), any_attributes)
def test_structured_equals_string(spelling, strip_nulls, sample):
    attribute, value = sample
    assume(isinstance(value, list))
    options = {"spelling": spelling, "strip_nulls": strip_nulls}
    assert converted({attribute: value}, **options) == converted({attribute: json.dumps(value)}, **options)


@many
@given(
    junk_attributes,
    st.integers(0, 500),
    st.sampled_from(["", "NaN", '"', "\\ud83d", "[" * 200_000]),
    st.booleans(),
)
def test_damaged_text_is_rewritten_or_unreadable(sample, cut, inserted, keeps_the_end):
    attribute, text, rewriter = sample[0], json.dumps(sample[1]), Rewriter()
    cut %= len(text)
    try:
        result = rewriter.text(attribute, (text[:cut] + inserted + text[cut:] * keeps_the_end).encode(), [])
    except Unreadable as error:
        assert error.reason in ("truncated", "not_json", "too_deep", "wrong_shape")
    else:
        json.loads(result)
        assert rewriter.text(attribute, result, []) == result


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
