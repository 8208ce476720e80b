import json
from pathlib import Path

import pytest

from genai_collector.genai.rules.rewriter import Rewriter
from genai_collector.util.jsontext import Unreadable

CASES = [
    json.loads(line) for line in (Path(__file__).parents[1] / "data/cases.jsonl").read_bytes().splitlines()
]


def exact(text):
    return json.loads(text, parse_float=lambda digits: ("float", digits), parse_constant=lambda name: (name,))


@pytest.mark.parametrize("path", ["text", "text_in_general"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, path):
    rewrite = getattr(Rewriter(**case["options"]), path)
    text, fired = case["input"].encode(), []
    try:
        result = rewrite(case["attribute"], text, fired)
    except Unreadable:
        result = text
    if case["expected"] is None:
        assert (result, fired) == (text, [])
    else:
        assert exact(result) == exact(case["expected"])
        assert rewrite(case["attribute"], result, []) is result
    for kept in case["keeps"]:
        assert kept.encode() in result
