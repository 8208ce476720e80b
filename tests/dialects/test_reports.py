"""Inputs written after public bug reports. Their right values are model-labelled."""

import json
from pathlib import Path

import pytest

from genai_collector.config.loading import load
from genai_collector.config.options import Options
from genai_collector.otlp.codec import json_decode
from genai_collector.otlp.signals import SIGNALS
from genai_collector.runtime.build import build_transforms
from tests.dialects.harness import parsed
from tests.processors.harness import run
from tests.support.otlp import items_of

CASES = list(map(json.loads, (Path(__file__).parents[1] / "data/reports.jsonl").read_text().splitlines()))


def trimmed(actual, expected):
    """A message or a part may have more fields than a case shows."""
    if isinstance(actual, str) and isinstance(expected, dict):
        actual = json.loads(actual)
    if isinstance(actual, dict) and isinstance(expected, dict):
        return {key: trimmed(actual[key], expected[key]) for key in expected if key in actual}
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        return list(map(trimmed, actual, expected, strict=True))
    return expected if isinstance(expected, float) and actual == pytest.approx(expected) else actual


def request_of(case):
    signal = "traces" if "resourceSpans" in case["request"] else "logs"
    return signal, json_decode.decode(SIGNALS[signal], json.dumps(case["request"]).encode())


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_report(case):
    signal, data = request_of(case)
    config = load(Options(**{flag.lstrip("-"): True for flag in case["flags"]}))
    result = run(data, *build_transforms(config, None).values(), signal=signal)
    assert trimmed(parsed(items_of(signal, result)[0]), case["expect"]) == case["expect"]
