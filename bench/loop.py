"""Interleaved agent traces, in which each call repeats its trace's history and adds a turn."""

import json
import random
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import orjson
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from bench.conversation import Conversation, Json

type Attributes = dict[str, Any]


class Call(NamedTuple):
    instructions: list[Json]
    tools: list[Json]
    history: list[Json]
    answer: Json
    dumps: Callable[[Any], str]


def standard(call: Call) -> Attributes:
    history = call.dumps(call.history)
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "gpt-4o",
        "gen_ai.response.model": "gpt-4o-2024-08-06",
        "gen_ai.response.finish_reasons": ["tool_calls"],
        "gen_ai.usage.input_tokens": len(history) // 4,
        "gen_ai.usage.output_tokens": 200,
        "gen_ai.system_instructions": call.dumps(call.instructions),
        "gen_ai.tool.definitions": call.dumps(call.tools),
        "gen_ai.input.messages": history,
        "gen_ai.output.messages": call.dumps([call.answer | {"finish_reason": "tool_calls"}]),
    }


def _as_openai(message: Json) -> Json:
    flat: Json = {"role": message["role"]}
    for part in message["parts"]:
        if part["type"] == "text":
            flat["content"] = part["content"]
        elif part["type"] == "tool_call":
            function = {"name": part["name"], "arguments": json.dumps(part["arguments"])}
            flat["tool_calls"] = [{"id": part["id"], "type": "function", "function": function}]
        elif part["type"] == "tool_call_response":
            flat |= {"tool_call_id": part["id"], "content": json.dumps(part["response"])}
    return flat


def spread(prefix: str, messages: list[Json]) -> Iterator[tuple[str, str]]:
    for number, message in enumerate(messages):
        own = f"{prefix}.{number}.message"
        yield from ((f"{own}.{key}", value) for key, value in message.items() if key != "tool_calls")
        for call in message.get("tool_calls", ()):
            yield f"{own}.tool_calls.0.tool_call.id", call["id"]
            for key, value in call["function"].items():
                yield f"{own}.tool_calls.0.tool_call.function.{key}", value


def openinference(call: Call) -> Attributes:
    """As its OpenAI instrumentation writes them, with the SDK's limit on attributes raised."""
    messages = list(map(_as_openai, [{"role": "system", "parts": call.instructions}, *call.history]))
    tools = [
        {"type": "function", "function": {k: v for k, v in tool.items() if k != "type"}}
        for tool in call.tools
    ]
    request, answer = (
        json.dumps({"messages": messages, "model": "gpt-4o", "tools": tools}),
        _as_openai(call.answer),
    )
    choice = {"finish_reason": "tool_calls", "index": 0, "message": answer}
    usage = {"prompt_tokens": len(request) // 4, "completion_tokens": 200}
    return {
        "llm.provider": "openai",
        "llm.system": "openai",
        "input.value": request,
        "input.mime_type": "application/json",
        "output.value": json.dumps({"choices": [choice], "model": "gpt-4o-2024-08-06", "usage": usage}),
        "output.mime_type": "application/json",
        **{f"llm.tools.{number}.tool.json_schema": json.dumps(tool) for number, tool in enumerate(tools)},
        "llm.invocation_parameters": json.dumps({"model": "gpt-4o"}),
        **dict(spread("llm.input_messages", messages)),
        "llm.model_name": "gpt-4o-2024-08-06",
        "llm.token_count.prompt": usage["prompt_tokens"],
        "llm.token_count.completion": usage["completion_tokens"],
        **dict(spread("llm.output_messages", [answer])),
        "openinference.span.kind": "LLM",
    }


def calls(rng: random.Random, count: int) -> Iterator[Call]:
    """One agent's calls. Each answer is a call of a tool, whose result the next call has."""
    conversation, dumps = Conversation(rng, canonical=False), rng.choice([json.dumps, *[_compact] * 3])
    first = conversation.attributes(turns=0)
    history: list[Json] = []
    for number in range(count):
        question, answer, result = conversation.turn()
        if not number or rng.random() < 0.2:
            history.append(question)
        yield Call(
            first["gen_ai.system_instructions"], first["gen_ai.tool.definitions"], history, answer, dumps
        )
        history = [*history, answer, result]


def _compact(value: Any) -> str:
    return orjson.dumps(value).decode()


def spans(
    rng: random.Random, spell: Callable[[Call], Attributes], lengths: tuple[int, int], agents: int
) -> Iterator[tuple[Span, Attributes]]:
    """Without end: each span, and the attributes that it should have."""

    def agent() -> Iterator[tuple[bytes, bytes, Call]]:
        while True:
            ids = rng.randbytes(16), rng.randbytes(8)
            yield from ((*ids, call) for call in calls(rng, rng.randint(*lengths)))

    running, now = [agent() for _ in range(agents)], 1_780_000_000 * 10**9
    # So that they are at different points of their traces from the start.
    for each in running[1:]:
        for _ in range(rng.randrange(lengths[0])):
            next(each)
    while True:
        (trace_id, parent, call), now = next(rng.choice(running)), now + 10**9
        span = Span(name="chat gpt-4o", kind=Span.SPAN_KIND_CLIENT, trace_id=trace_id, parent_span_id=parent)
        span.span_id, span.start_time_unix_nano, span.end_time_unix_nano = rng.randbytes(8), now, now + 10**9
        yield span, spell(call)
