"""`repair_truncated` and `split_tool_results`."""

import json

import pytest

from genai_collector.genai import names
from tests.dialects.harness import call, converted, message, response, text

HISTORY = [
    message("system", 'Say "é" \\ 🌱'),
    message("user", "Look", {"type": "image-url", "url": "https://example.com/a.png"}),
    message("assistant", call("1", "find", {"parts": [{"type": "text", "content": "x"}]})),
]


@pytest.mark.parametrize("ensure_ascii", [False, True])
def test_what_is_whole_is_saved_wherever_the_cut_falls(ensure_ascii):
    whole, most = json.dumps(HISTORY, ensure_ascii=ensure_ascii), 0
    for length in range(1, len(whole)):
        found = converted({names.INPUT_MESSAGES: whole[:length]}, repair_truncated=True)
        saved = found[names.INPUT_MESSAGES]
        if saved == whole[:length]:
            assert most == 0
            continue
        assert found["genai_collector.truncated"] == [names.INPUT_MESSAGES]
        assert saved[:-1] == HISTORY[: len(saved) - 1]
        for part, original in zip(saved[-1]["parts"], HISTORY[len(saved) - 1]["parts"], strict=False):
            assert (
                original["content"].startswith(part["content"]) if part.get("truncated") else part == original
            )
        most = len(saved)
    assert most == len(HISTORY)


def test_a_cut_attribute_stays_by_default():
    cut = {names.INPUT_MESSAGES: json.dumps(HISTORY)[:-30]}
    assert converted(cut) == cut


def test_each_tool_result_gets_a_message():
    sent = [message("user", response("1", "a"), response("2", "b"), text("Go on"))]
    assert converted({names.INPUT_MESSAGES: json.dumps(sent)}, split_tool_results=True)[
        names.INPUT_MESSAGES
    ] == [
        message("tool", response("1", "a")),
        message("tool", response("2", "b")),
        message("user", "Go on"),
    ]
