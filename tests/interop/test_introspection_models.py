"""Introspection's own message models read what we make of every capture. Needs setup_backends.sh."""

import json
import subprocess

import pytest

from genai_collector.genai import names
from genai_collector.util import jsontext
from tests.dialects.harness import MANIFEST, normalized_items, parsed
from tests.interop.programs import PEERS

VALIDATE = """
import json, sys
from introspection_sdk.schemas import genai
from pydantic import TypeAdapter, ValidationError

models = (genai.InputMessages, genai.OutputMessages, genai.SystemInstructions, genai.ToolDefinitions)
adapters = list(map(TypeAdapter, models))
rejected = []
for label, position, value in json.load(sys.stdin):
    try:
        adapters[position].validate_python(value)
    except ValidationError as error:
        rejected.append([label, str(error)])
json.dump(rejected, sys.stdout)
"""


@pytest.mark.parametrize("spelling", ["canonical", "semconv"])
def test_the_models_accept_every_attribute(spelling):
    values = [
        (capture, position, attributes[key])
        for capture in MANIFEST
        for item in normalized_items(capture, spelling=spelling)
        for attributes in map(parsed, (item, *getattr(item, "events", ())))
        for position, key in enumerate(names.MESSAGE_ATTRIBUTES)
        # What the SDK's length limit cut is still a string.
        if isinstance(attributes.get(key), list)
    ]
    assert len(values) > 800
    control = ("control", 0, [{"role": "tool", "parts": [{"type": "tool_call_response", "result": 1}]}])
    result = subprocess.run(
        [PEERS / "backends/bin/python", "-c", VALIDATE],
        input=jsontext.dumps([*values, control]),
        stdout=subprocess.PIPE,
        check=True,
    )
    rejected = json.loads(result.stdout)
    assert [label for label, _ in rejected] == ["control"], rejected
