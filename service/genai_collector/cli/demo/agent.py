"""A few runs of an invented agent, for the browser view."""

import base64
import json
import math
import os
import struct
import time
import zlib
from typing import Any

from ...otlp import values
from ...otlp import views_pb2 as views
from ...otlp.record import STATUS_ERROR

_MODEL = "claude-sonnet-4-5"
_INSTRUCTIONS = [
    {
        "type": "text",
        "content": "You help the customers of a plant nursery. Check the stock before you promise anything.",
    }
]


def _leaf_picture(width: int = 200, height: int = 100) -> str:
    """A PNG, in base64."""

    def colour(x: int, y: int) -> bytes:
        along, across = (x - 20) / (width - 40), abs(y - height / 2) / (height * 0.4)
        if not 0 < along < 1 or across > math.sin(math.pi * along) ** 0.8:
            return b"\xf3\xef\xe4"
        is_vein = across < 0.04 or (along - across * 0.2) % 0.14 < 0.012
        return b"\xbc\xdc\x9c" if is_vein else b"\xb0\x7c\x34" if along > 0.8 else b"\x3f\x8f\x4f"

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = b"".join(b"\0" + b"".join(colour(x, y) for x in range(width)) for y in range(height))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return base64.b64encode(
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    ).decode()


class _Run:
    """Writes spans as the conventions spell them."""

    def __init__(self, name: str, minutes_ago: float, *question: Any) -> None:
        self._name, self._trace_id, self._root_id = name, os.urandom(16), os.urandom(8)
        self._started = self._now = time.time_ns() - int(minutes_ago * 60e9)
        self._history: list[dict[str, Any]] = [{"role": "user", "name": None, "parts": list(question)}]
        self._spans: list[views.Span] = []

    def _span(self, name: str, seconds: float, attributes: dict[str, Any], error: str = "") -> None:
        start, self._now = self._now, self._now + int(seconds * 1e9)
        span = views.Span(
            trace_id=self._trace_id, span_id=os.urandom(8), parent_span_id=self._root_id, name=name
        )
        span.start_time_unix_nano, span.end_time_unix_nano = start, self._now
        span.status.code, span.status.message = STATUS_ERROR if error else 0, error
        for key, value in attributes.items():
            span.attributes.add(key=key, value=values.build(value))
        self._spans.append(span)

    def ask_model(self, seconds: float, *parts: Any, error: str = "") -> None:
        sent, answer = json.dumps(self._history), {"role": "assistant", "parts": list(parts)}
        attributes: dict[str, Any] = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": "anthropic",
            "gen_ai.request.model": _MODEL,
            "gen_ai.system_instructions": json.dumps(_INSTRUCTIONS),
            "gen_ai.input.messages": sent,
        }
        if not error:
            attributes["gen_ai.output.messages"] = json.dumps([answer])
            attributes["gen_ai.usage.input_tokens"] = 900 + len(sent) // 4
            attributes["gen_ai.usage.output_tokens"] = len(json.dumps(parts)) // 3
            self._history.append(answer)
        self._span(f"chat {_MODEL}", seconds, attributes, error)

    def use_tool(self, seconds: float, name: str, arguments: Any, result: Any, thought: str = "") -> None:
        call_id = f"call_{len(self._history)}"
        call = {"type": "tool_call", "id": call_id, "name": name, "arguments": arguments}
        self.ask_model(
            1.4 + len(thought) / 150, *[{"type": "reasoning", "content": thought}] * bool(thought), call
        )
        facts = {
            "name": name,
            "call.id": call_id,
            "call.arguments": json.dumps(arguments),
            "call.result": json.dumps(result),
        }
        self._span(
            f"execute_tool {name}",
            seconds,
            {"gen_ai.operation.name": "execute_tool"}
            | {f"gen_ai.tool.{key}": value for key, value in facts.items()},
        )
        self._history.append(
            {"role": "tool", "parts": [{"type": "tool_call_response", "id": call_id, "response": result}]}
        )

    def request(self) -> bytes:
        seconds, self._now = (self._now - self._started) / 1e9, self._started
        self._span(f"invoke_agent {self._name}", seconds, {"gen_ai.operation.name": "invoke_agent"})
        self._spans[-1].span_id, self._spans[-1].parent_span_id = self._root_id, b""
        resource = views.ResourceHeader(
            content={"attributes": [{"key": "service.name", "value": values.build("nursery")}]}
        )
        group = views.ResourceGroup.FromString(resource.SerializeToString())
        group.scopes.add(items=[span.SerializeToString() for span in self._spans])
        return views.Request(resources=[group]).SerializeToString()


def _text(content: str) -> dict[str, str]:
    return {"type": "text", "content": content}


def runs() -> list[bytes]:
    photo = {"type": "blob", "modality": "image", "mime_type": "image/png", "content": _leaf_picture()}
    doctor = _Run(
        "plant-doctor", 1, _text("The tips of my peace lily are turning brown. What does it need?"), photo
    )
    doctor.use_tool(
        0.4,
        "search_guides",
        {"plant": "peace lily", "symptom": "brown tips"},
        {"causes": ["dry air", "hard tap water"], "remedy": "rain water, misting"},
        thought="Only the tip is brown and the rest is green, so this is not rot. I will check the guides.",
    )
    doctor.use_tool(0.9, "check_stock", {"item": "brass mister"}, {"in_stock": 12, "price": 14.5})
    doctor.ask_model(
        2.6,
        _text(
            "Most likely dry air or hard water. Use rain water, and mist the leaves twice a week. "
            "We have a brass mister in stock for $14.50."
        ),
    )
    orders = _Run("order-desk", 4, _text("Where is order 5521?"))
    orders.use_tool(0.3, "find_order", {"order": 5521}, {"status": "shipped", "arrives": "Friday"})
    orders.ask_model(0.2, error="429: the rate limit was reached; try again in 20 s")
    hours = _Run("order-desk", 9, _text("Are you open on Sunday?"))
    hours.ask_model(1.1, _text("Yes, from ten until four."))
    return [run.request() for run in (hours, orders, doctor)]
