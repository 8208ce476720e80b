"""What each dialect does with calls that the captures do not show."""

import json

import pytest

from genai_collector.genai.names import (
    CACHE_READ_TOKENS,
    FINISH_REASONS,
    INPUT_MESSAGES,
    INPUT_TOKENS,
    OPERATION_NAME,
    OUTPUT_MESSAGES,
    PROVIDER_NAME,
    REQUEST_MODEL,
    RESPONSE_ID,
    SYSTEM_INSTRUCTIONS,
    TOOL_CALL_ARGUMENTS,
    TOOL_CALL_RESULT,
    TOOL_DEFINITIONS,
    TOOL_NAME,
    UNCACHED_INPUT_TOKENS,
)
from tests.dialects.harness import call, converted, converted_record, event, message, response, text, thinking

LLM = {"openinference.span.kind": "LLM"}
URL = "https://m.example/a.png"


def under(prefix, fields):
    return {f"{prefix}.{name}": value for name, value in fields.items()}


def test_openinference_orders_by_number_and_keeps_what_it_does_not_know():
    attributes = under(
        "llm.input_messages",
        {
            "10.message.role": "tool",
            "10.message.tool_call_id": "c",
            "9.message.tool_calls.1.tool_call.id": "d",
            "9.message.tool_calls.1.tool_call.function.name": "g",
            "9.message.tool_calls.1.tool_call.function.arguments": "{}",
            "9.message.tool_calls.0.tool_call.id": "c",
            "9.message.tool_calls.0.tool_call.function.name": "f",
            "9.message.tool_calls.0.tool_call.function.arguments": "{}",
            "2.message.role": "user",
            "2.message.mood": "calm",
            "2.message.contents.0.message_content.type": "audio",
            "2.message.contents.0.message_content.audio.audio.url": URL,
        },
    )
    assert converted(attributes, remove_originals=True) == {
        OPERATION_NAME: "chat",
        INPUT_MESSAGES: [
            message("user", {"type": "audio-url", "url": URL}, mood="calm"),
            message("assistant", call("c", "f", "{}"), call("d", "g", "{}")),
            message("tool", response("c", None)),
        ],
    }


def test_openinference_recovers_dropped_keys_and_further_choices_from_its_dumps():
    request = {"messages": [{"role": "system", "content": "a"}, {"role": "user", "content": "b"}]}
    choices = [
        {
            "finish_reason": reason,
            "message": {"role": "assistant", "content": reason},
            "logprobs": {"content": []},
        }
        for reason in ("stop", "length")
    ]
    result = converted(
        LLM
        | {"input.value": json.dumps(request), "output.value": json.dumps({"choices": choices})}
        | {"llm.input_messages.1.message.content": "b", "llm.finish_reason": "stop"}
    )
    assert result[INPUT_MESSAGES] == [message("system", "a"), message("user", "b")]
    assert result[OUTPUT_MESSAGES] == [
        message("assistant", each, finish_reason=each) for each in ("stop", "length")
    ]
    assert result[FINISH_REASONS] == ["stop", "length"]


@pytest.mark.parametrize(
    "dump",
    [
        '{"messages": [{"role": "system", "content": "a"}, {"role": "user", "content": [{"type": "image"',
        '{"messages": ["Message(role=system)", "Message(role=user)"], "thinking": true}',
        '{"messages": [{"role": "system", "blocks": []}, {"role": "user", "blocks": []}], "thinking": true}',
        '{"messages": [{"role": "system", "content": "a"}], "thinking": true}',
    ],
)
def test_openinference_passes_over_a_dump_that_says_less(dump):
    spread = {
        "0.message.role": "system",
        "0.message.content": "a",
        "1.message.role": "user",
        "1.message.content": "b",
    }
    result = converted(LLM | {"input.value": dump} | under("llm.input_messages", spread))
    assert result[INPUT_MESSAGES] == [message("system", "a"), message("user", "b")]


def test_openinference_text_completion():
    result = converted(LLM | {"llm.prompts.0.prompt.text": "a", "llm.choices.0.completion.text": "b"})
    assert (result[OPERATION_NAME], result[INPUT_MESSAGES], result[OUTPUT_MESSAGES]) == (
        "text_completion",
        [message("user", "a")],
        [message("assistant", "b")],
    )


@pytest.mark.parametrize(
    "attributes",
    [
        {
            "openinference.span.kind": "EMBEDDING",
            "embedding.model_name": "m",
            "llm.token_count.prompt": 3,
            "input.value": '{"input": ["a"]}',
        },
        {
            "llm.request.type": "embedding",
            REQUEST_MODEL: "m",
            "gen_ai.usage.prompt_tokens": 3,
            "gen_ai.prompt.0.content": "a",
        },
        {
            "ai.operationId": "ai.embed.doEmbed",
            "ai.model.id": "m",
            "ai.usage.tokens": 3,
            "ai.values": ['"a"'],
        },
    ],
)
def test_embeddings_have_counts_and_no_messages(attributes):
    expected = {OPERATION_NAME: "embeddings", REQUEST_MODEL: "m", INPUT_TOKENS: 3}
    assert converted(attributes) == attributes | expected


@pytest.mark.parametrize(
    "attributes",
    [
        {"openinference.span.kind": "TOOL", "tool.name": "f", "input.value": "{}", "output.value": ""},
        {"traceloop.span.kind": "tool"}
        | under("traceloop.entity", {"name": "f", "input": "{}", "output": ""}),
        {"ai.operationId": "ai.toolCall"} | under("ai.toolCall", {"name": "f", "args": "{}", "result": ""}),
        {TOOL_NAME: "f", "tool_arguments": "{}", "tool_response": ""},
    ],
)
def test_tool_spans(attributes):
    expected = {
        OPERATION_NAME: "execute_tool",
        TOOL_NAME: "f",
        TOOL_CALL_ARGUMENTS: "{}",
        TOOL_CALL_RESULT: "",
    }
    assert converted(attributes) == attributes | expected


def test_openllmetry_tells_blocks_from_json_that_someone_wrote():
    blocks, written = '[{"type": "text", "text": "a"}]', '[{"type": "invoice", "total": 3}]'
    spread = {"0.role": "user", "0.content": blocks, "1.role": "user", "1.content": written}
    spread |= {"2.role": "tool", "2.content": blocks, "2.tool_call_id": "c"}
    assert converted(under("gen_ai.prompt", spread))[INPUT_MESSAGES] == [
        message("user", "a"),
        message("user", written),
        message("tool", response("c", blocks)),
    ]


def test_openllmetry_unpacks_reasoning_summaries():
    summaries = json.dumps([{"type": "summary_text", "text": each} for each in "aé"])
    answer = json.dumps([message("assistant", {"type": "reasoning", "content": summaries})])
    result = converted({"gen_ai.is_streaming": False, OUTPUT_MESSAGES: answer})
    assert result[OUTPUT_MESSAGES] == [message("assistant", thinking("a"), thinking("é"))]


@pytest.mark.parametrize(
    "answer",
    [
        {
            OUTPUT_MESSAGES: json.dumps([message("assistant", finish_reason="tool_calls")]),
            FINISH_REASONS: '["tool_calls"]',
        },
        under("gen_ai.completion.0", {"role": "assistant", "finish_reason": "tool_calls"}),
    ],
)
def test_litellm_parallel_calls_belong_to_one_answer(answer):
    calls = {f"{index}.function_call.name": name for index, name in enumerate("fg")}
    calls |= {f"{index}.function_call.arguments": "{}" for index in range(2)}
    parts = [{"type": "tool_call", "name": name, "arguments": "{}"} for name in "fg"]
    assert converted(answer | under("gen_ai.completion", calls), remove_originals=True) == {
        OUTPUT_MESSAGES: [message("assistant", *parts, finish_reason="tool_calls")],
        FINISH_REASONS: ["tool_calls"],
    }


def test_vercel_4():
    calls = [{"toolCallId": "c", "toolName": "f", "args": "{}"}]
    result = converted(
        {
            "ai.model.provider": "google.generative-ai",
            "ai.prompt": '{"system": "{a}", "prompt": "b"}',
            "ai.response.text": "",
            "ai.response.toolCalls": json.dumps(calls),
        },
        name="ai.generateText",
        remove_originals=True,
    )
    assert result == {
        "ai.model.provider": "google.generative-ai",
        OPERATION_NAME: "invoke_agent",
        PROVIDER_NAME: "gcp.gemini",
        SYSTEM_INSTRUCTIONS: [text("{a}")],
        INPUT_MESSAGES: [message("user", "b")],
        OUTPUT_MESSAGES: [message("assistant", call("c", "f", "{}"))],
    }


def test_logfire_leaves_a_link_in_prose_and_an_unanswered_history_alone():
    events = [
        {"event.name": f"gen_ai.{role}.message", "role": role, "content": content}
        for role, content in (("user", f"{URL} is what?"), ("user", URL), ("assistant", "a"))
    ]
    result = converted({"events": json.dumps(events), REQUEST_MODEL: "m"})
    assert result[INPUT_MESSAGES] == [
        message("user", f"{URL} is what?", {"type": "image-url", "url": URL}),
        message("assistant", "a"),
    ]
    assert OUTPUT_MESSAGES not in result


def test_pydantic_ai_first_format():
    events = [
        {"event.name": "gen_ai.user.message", "content": ["a", {"kind": "image-url", "url": URL}]},
        {"event.name": "gen_ai.choice", "message": {"content": [{"kind": "thinking", "text": "b"}]}},
    ]
    parameters = {"function_tools": [{"name": "f", "parameters_json_schema": {}, "strict": False}]}
    result = converted(
        {"events": json.dumps(events), "model_request_parameters": json.dumps(parameters), REQUEST_MODEL: "m"}
    )
    assert result[INPUT_MESSAGES] == [message("user", "a", {"type": "image-url", "url": URL})]
    assert result[OUTPUT_MESSAGES] == [message("assistant", thinking("b"))]
    assert result[TOOL_DEFINITIONS] == [{"name": "f", "parameters": {}}]


@pytest.mark.parametrize(("question", "added"), [(text("a"), {"response": None}), ({"type": "text"}, {})])
def test_pydantic_ai_tool_that_returned_none_unless_content_is_off(question, added):
    part = {"type": "tool_call_response", "id": "c", "name": "f"}
    history = json.dumps([message("user", question), message("user", part)])
    result = converted({"model_request_parameters": "{}", INPUT_MESSAGES: history})
    assert result[INPUT_MESSAGES][1]["parts"] == [part | added]


def test_strands_final_answer_is_text_even_when_it_is_json():
    attributes = {"gen_ai.event.start_time": "t", OPERATION_NAME: "invoke_agent"}
    result = converted(attributes, events=[event("gen_ai.choice", {"message": '[{"text": "a"}]'})])
    assert result[OUTPUT_MESSAGES] == [message("assistant", '[{"text": "a"}]')]


def test_openlit_list_content():
    wrapped = json.dumps([message("user", text([{"type": "text", "text": "a"}, "b"]))])
    assert converted({"gen_ai.sdk.version": "1", INPUT_MESSAGES: wrapped})[INPUT_MESSAGES] == [
        message("user", "a", "b")
    ]


@pytest.mark.parametrize(
    ("identity", "total"),
    [({PROVIDER_NAME: "anthropic"}, 30), ({RESPONSE_ID: "msg_1"}, 30), ({PROVIDER_NAME: "openai"}, 20)],
)
def test_openlit_input_gains_the_cache_once_and_only_where_it_is_left_out(identity, total):
    result = converted({"gen_ai.sdk.version": "1", INPUT_TOKENS: 20, CACHE_READ_TOKENS: 10} | identity)
    assert (result[INPUT_TOKENS], result.get(UNCACHED_INPUT_TOKENS, total)) == (total, 20)


def test_span_events_are_gathered_in_order():
    events = [
        event("gen_ai.user.message", {"content": "a"}),
        event("exception", {"content": "no message"}),
        event("gen_ai.tool.message", {"gen_ai.event.content": '{"id": "c", "content": "b"}'}),
        event("gen_ai.choice", {"finish_reason": "stop", "message": '{"content": "c"}'}),
        event("gen_ai.choice", {"finish_reason": "length", "message": "d"}),
    ]
    assert converted({}, events=events) == {
        INPUT_MESSAGES: [message("user", "a"), message("tool", response("c", "b"))],
        OUTPUT_MESSAGES: [
            message("assistant", "c", finish_reason="stop"),
            message("assistant", "d", finish_reason="length"),
        ],
        FINISH_REASONS: ["stop", "length"],
    }


def test_the_oldest_conventions():
    prompt = event("gen_ai.content.prompt", {"gen_ai.prompt": '[{"role": "user", "content": "a"}]'})
    result = converted(
        {"gen_ai.system": "az.ai.openai", "gen_ai.completion": "b"}, events=[prompt], remove_originals=True
    )
    assert result == {
        PROVIDER_NAME: "azure.ai.openai",
        INPUT_MESSAGES: [message("user", "a")],
        OUTPUT_MESSAGES: [message("assistant", "b")],
    }


@pytest.mark.parametrize("body", [{"content": "a"}, '{"content": "a"}', "a"])
def test_a_log_record_gains_its_message(body):
    result = converted_record("", body, {"event.name": "gen_ai.user.message"})
    assert result[INPUT_MESSAGES] == [message("user", "a")]


def test_no_messages_are_written_when_content_capture_is_off():
    assert converted_record("gen_ai.tool.message", {"id": "c"}) == {}
    assert converted_record("gen_ai.choice", {"finish_reason": "stop", "message": {}}) == {
        FINISH_REASONS: ["stop"]
    }
    roles = {"gen_ai.prompt.0.role": "user"}
    assert converted(roles, remove_originals=True) == roles
