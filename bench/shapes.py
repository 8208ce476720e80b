"""Seeded OTLP trace requests in the shapes that the benchmarks send."""

import functools
import json
import random
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import orjson
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from bench import loop
from bench.conversation import Conversation

MESSAGE_ATTRIBUTES = (
    "gen_ai.input.messages",
    "gen_ai.output.messages",
    "gen_ai.system_instructions",
    "gen_ai.tool.definitions",
)

_MODELS = (
    ("openai", "gpt-4o", "gpt-4o-2024-08-06"),
    ("openai", "gpt-4.1-mini", "gpt-4.1-mini-2025-04-14"),
    ("anthropic", "claude-sonnet-4-5", "claude-sonnet-4-5-20250929"),
    ("anthropic", "claude-haiku-4-5", "claude-haiku-4-5-20251001"),
    ("gcp.gemini", "gemini-2.5-flash", "gemini-2.5-flash"),
)
_ROUTES = ("/api/orders", "/api/customers", "/api/search", "/api/tickets", "/api/sessions")
_EPOCH_NS = 1_780_000_000 * 10**9
# Emitters that call json.dumps with its defaults write spaces and \u escapes.
_SPACED_SHARE = 0.25


def _set_attributes(target: Any, values: dict[str, str | int | float | list[str]]) -> None:
    for key, value in values.items():
        slot = target.attributes.add(key=key).value
        if isinstance(value, str):
            slot.string_value = value
        elif isinstance(value, int):
            slot.int_value = value
        elif isinstance(value, float):
            slot.double_value = value
        else:
            for item in value:
                slot.array_value.values.add(string_value=item)


def _identify(span: Span, rng: random.Random, longest_ms: int) -> None:
    span.trace_id, span.span_id, span.parent_span_id = (rng.randbytes(16), rng.randbytes(8), rng.randbytes(8))
    span.start_time_unix_nano = _EPOCH_NS + rng.randrange(3600 * 10**9)
    span.end_time_unix_nano = span.start_time_unix_nano + rng.randrange(10**6, longest_ms * 10**6)
    span.flags = 0x101


def _model_call(span: Span, rng: random.Random, turns: int, canonical: bool = False) -> None:
    provider, requested, served = rng.choice(_MODELS)
    _identify(span, rng, longest_ms=20_000)
    span.name, span.kind = f"chat {requested}", Span.SPAN_KIND_CLIENT
    spaced = rng.random() < _SPACED_SHARE
    content = {
        key: json.dumps(value) if spaced else orjson.dumps(value).decode()
        for key, value in Conversation(rng, canonical).attributes(turns).items()
    }
    facts = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": provider,
        "gen_ai.request.model": requested,
        "gen_ai.request.temperature": rng.choice((0.0, 0.2, 0.7, 1.0)),
        "gen_ai.response.model": served,
        "gen_ai.response.id": f"resp_{rng.randbytes(12).hex()}",
        "gen_ai.response.finish_reasons": ["stop"],
        "gen_ai.usage.input_tokens": len(content["gen_ai.input.messages"]) // 4,
        "gen_ai.usage.output_tokens": len(content["gen_ai.output.messages"]) // 4,
    }
    _set_attributes(span, facts | content)


def _chat(span: Span, rng: random.Random) -> None:
    _model_call(span, rng, rng.choice((1, 1, 2, 2, 3)))


def _clean(span: Span, rng: random.Random) -> None:
    _model_call(span, rng, rng.choice((1, 1, 2, 2, 3)), canonical=True)


def _agent(span: Span, rng: random.Random) -> None:
    _model_call(span, rng, rng.randint(20, 60))


def _plain(span: Span, rng: random.Random) -> None:
    method, route = rng.choice(("GET", "GET", "POST")), rng.choice(_ROUTES)
    _identify(span, rng, longest_ms=300)
    span.name, span.kind = f"{method} {route}/{{id}}", Span.SPAN_KIND_SERVER
    facts = {
        "http.request.method": method,
        "http.route": f"{route}/{{id}}",
        "http.response.status_code": rng.choice((200, 200, 200, 201, 404)),
        "url.scheme": "https",
        "url.path": f"{route}/{rng.randrange(10**9)}",
        "server.address": "shop.example",
        "server.port": 443,
        "client.address": f"10.{rng.randrange(256)}.{rng.randrange(256)}.{rng.randrange(256)}",
        "network.protocol.version": "1.1",
        "user_agent.original": f"shop-client/{rng.randrange(9)}.{rng.randrange(30)}",
    }
    _set_attributes(span, facts)


def _mixed(span: Span, rng: random.Random) -> None:
    (_chat if rng.random() < 0.1 else _plain)(span, rng)


class _Loop:
    """Fills each span from the agents that belong to its source of randomness."""

    def __init__(
        self, spell: Callable[[loop.Call], loop.Attributes], lengths: tuple[int, int], agents: int
    ) -> None:
        self._spans = functools.lru_cache(1)(lambda rng: loop.spans(rng, spell, lengths, agents))

    def __call__(self, span: Span, rng: random.Random) -> None:
        bare, attributes = next(self._spans(rng))
        span.CopyFrom(bare)
        _set_attributes(span, attributes)


class Shape(NamedTuple):
    spans_per_request: int
    fill_span: Callable[[Span, random.Random], None]


SHAPES = {
    "chat": Shape(64, _chat),
    "agent": Shape(8, _agent),
    "loop": Shape(8, _Loop(loop.standard, (30, 50), 16)),
    "loop in OpenInference": Shape(8, _Loop(loop.openinference, (30, 50), 16)),
    "40 calls": Shape(1, _Loop(loop.standard, (40, 40), 1)),
    "40 calls in OpenInference": Shape(1, _Loop(loop.openinference, (40, 40), 1)),
    "clean": Shape(64, _clean),
    "mixed": Shape(512, _mixed),
    "plain": Shape(512, _plain),
    "single": Shape(1, _chat),
    "long": Shape(1, lambda span, rng: _model_call(span, rng, rng.randint(200, 600))),
}


def messages(
    shape: str, count: int, seed: int = 0, spans_per_request: int | None = None
) -> Iterator[ExportTraceServiceRequest]:
    """Distinct requests of one shape. The same arguments give the same requests."""
    usual_size, fill_span = SHAPES[shape]
    rng = random.Random(f"{shape}:{seed}")
    for _ in range(count):
        request = ExportTraceServiceRequest()
        resource_spans = request.resource_spans.add()
        resource = {
            "service.name": "support-agent",
            "service.version": "2.4.1",
            "telemetry.sdk.name": "opentelemetry",
            "telemetry.sdk.language": "python",
        }
        _set_attributes(resource_spans.resource, resource)
        scope_spans = resource_spans.scope_spans.add()
        scope_spans.scope.name = "support_agent.telemetry"
        for _ in range(spans_per_request or usual_size):
            fill_span(scope_spans.spans.add(), rng)
        yield request


def requests(shape: str, count: int, seed: int = 0) -> list[bytes]:
    """The same requests as `messages`, serialized."""
    return [request.SerializeToString() for request in messages(shape, count, seed)]
