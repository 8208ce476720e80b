"""The less usual blocks and items of the vendors' SDKs."""

import json

import pytest

from genai_collector.genai import names
from tests.dialects.harness import converted


def said(role, *blocks, key="content"):
    return {"role": role, key: list(blocks)}


@pytest.mark.parametrize(
    ("sent", "role", "kind"),
    [
        ({"type": "computer_call", "call_id": "1", "action": {"type": "FACT"}}, "assistant", "tool_call"),
        (
            {"type": "computer_call_output", "call_id": "1", "output": {"file_id": "FACT"}},
            "tool",
            "tool_call_response",
        ),
        ({"type": "shell_call", "call_id": "1", "action": {"commands": ["FACT"]}}, "assistant", "tool_call"),
        (
            {"type": "apply_patch_call", "call_id": "1", "operation": {"diff": "FACT"}},
            "assistant",
            "tool_call",
        ),
        ({"type": "compaction", "id": "1", "encrypted_content": "FACT"}, "assistant", "compaction"),
        ({"type": "mcp_approval_request", "id": "1", "name": "a", "arguments": "FACT"}, "assistant", None),
        ({"type": "mcp_approval_response", "approval_request_id": "FACT", "approve": True}, None, None),
        (
            said(
                "assistant", {"type": "tool_search_tool_result", "tool_use_id": "1", "content": {"a": "FACT"}}
            ),
            "assistant",
            "server_tool_call_response",
        ),
        (
            said("assistant", {"citationsContent": {"content": [{"text": "FACT"}], "citations": []}}),
            "assistant",
            "text",
        ),
        (
            said("assistant", {"type": "thinking", "thinking": [{"type": "text", "text": "FACT"}]}),
            "assistant",
            "thinking",
        ),
        (
            said(
                "model",
                {"toolCall": {"id": "1", "toolType": "a", "args": {"q": "FACT"}}, "thoughtSignature": "s"},
                key="parts",
            ),
            "assistant",
            "server_tool_call",
        ),
    ],
)
def test_it_gets_a_role_and_a_typed_part_that_holds_its_content(sent, role, kind):
    (found,) = converted({names.INPUT_MESSAGES: json.dumps([sent])})[names.INPUT_MESSAGES]
    (part,) = found["parts"]
    assert found["role"] in ((role,) if role else ("user", "tool"))
    assert part["type"] == (kind or part["type"])
    assert "FACT" in json.dumps(part)
