"""Seeded conversations, as an emitter spells them or already canonical."""

import base64
import functools
import random
from typing import Any

from bench.prose import prose

type Json = dict[str, Any]

_TOOLS = ("search_orders", "get_weather", "read_file", "run_query", "create_ticket", "lookup_customer")
_MEDIA = (("image", "image/png"), ("image", "image/jpeg"), ("audio", "audio/mpeg"), ("video", "video/mp4"))


@functools.cache
def _tool_definition(name: str) -> Json:
    """An application offers the same tools on every call."""
    rng = random.Random(name)
    properties = {
        "query": {"type": "string", "description": prose(rng, 30, 70)},
        "limit": {"type": "integer", "minimum": 1, "default": 10},
        "cursor": {"type": ["string", "null"], "default": None},
    }
    return {
        "type": "function",
        "name": name,
        "description": prose(rng, 80, 160),
        "parameters": {"type": "object", "properties": properties, "required": ["query"]},
    }


class Conversation:
    """Writes the values of the four message attributes."""

    def __init__(self, rng: random.Random, canonical: bool) -> None:
        self._rng = rng
        self._canonical = canonical

    def attributes(self, turns: int) -> dict[str, list[Json]]:
        rng = self._rng
        history = [message for _ in range(turns) for message in self.turn()]
        answer = self._message("assistant", [self._reasoning(), self._text(250, 750)])
        return {
            "gen_ai.system_instructions": [self._text(150, 450)],
            "gen_ai.input.messages": history,
            "gen_ai.output.messages": [answer | {"finish_reason": "stop"}],
            "gen_ai.tool.definitions": [_tool_definition(name) for name in rng.sample(_TOOLS, 2)],
        }

    def turn(self) -> list[Json]:
        rng = self._rng
        question = [self._text(150, 650)]
        if rng.random() < 0.3:
            question.append(self._media())
        call_id = f"call_{rng.randbytes(12).hex()}"
        call = {
            "type": "tool_call",
            "id": call_id,
            "name": rng.choice(_TOOLS),
            "arguments": {"query": prose(rng, 20, 80), "limit": rng.randint(1, 50), "cursor": None},
        }
        response = {"type": "tool_call_response", "id": call_id, "response": self._tool_result()}
        return [
            self._message("user", question),
            self._message("assistant", [self._reasoning(), self._text(60, 240), call]),
            self._message("tool", [response]),
        ]

    def _tool_result(self) -> Json:
        rng = self._rng
        rows = [
            {
                "id": rng.randrange(10**8),
                "summary": prose(rng, 60, 200),
                "score": round(rng.random(), 3),
                "assignee": None if rng.random() < 0.3 else f"agent-{rng.randrange(500)}",
            }
            for _ in range(rng.randint(2, 4))
        ]
        return {"rows": rows, "truncated": False}

    def _message(self, role: str, parts: list[Json]) -> Json:
        return {"role": role, "parts": parts} | self._null("name")

    def _text(self, shortest: int, longest: int) -> Json:
        return {"type": "text", "content": prose(self._rng, shortest, longest)}

    def _reasoning(self) -> Json:
        rng = self._rng
        part = {"type": "thinking" if self._canonical else "reasoning", "content": prose(rng, 200, 650)}
        if rng.random() < 0.4:
            return part | {"signature": base64.b64encode(rng.randbytes(96)).decode()}
        return part | self._null("signature")

    def _media(self) -> Json:
        modality, mime_type = self._rng.choice(_MEDIA)
        url = f"https://media.example/{self._rng.randbytes(10).hex()}.{mime_type.partition('/')[2]}"
        if self._canonical:
            return {"type": f"{modality}-url", "mime_type": mime_type, "url": url}
        return {"type": "uri", "modality": modality, "mime_type": mime_type, "uri": url}

    def _null(self, key: str) -> Json:
        return {} if self._canonical else {key: None}
