"""`tail`: draws the spans that pass, each trace's together."""

import asyncio
import json
import sys
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import aclosing

import click
from rich.console import Console

from .service import Service, read_line
from .terminal import draw_trace
from .trace import Seen, Trace

# An SDK sends a trace's spans in one request, but its log records in another.
_GATHERING = 0.5
_MOST_TRACES = 1000


async def print_lines(service: Service, filters: dict[str, str]) -> None:
    async with aclosing(service.follow(**filters)) as lines:
        await _attach(service, lines)
        async for line in lines:
            # In ASCII for a terminal, since it may hold C1 controls.
            click.echo(
                json.dumps(json.loads(line), separators=(",", ":")) + "\n" if sys.stdout.isatty() else line,
                nl=False,
            )


async def draw_passing(service: Service, filters: dict[str, str], max_characters: int | None) -> None:
    drawing, loop = _Drawing(max_characters), asyncio.get_running_loop()
    try:
        async with aclosing(service.follow(**filters, logs="true")) as lines:
            await _attach(service, lines)
            async for line in lines:
                seen, missed = read_line(line)
                if seen and not drawing.gathered:
                    loop.call_later(_GATHERING, drawing.flush)
                if seen:
                    drawing.gathered.setdefault(seen.record.message.trace_id.hex(), []).append(seen)
                if missed:
                    drawing.console.print(
                        f"… {missed:d} spans passed unseen", style="yellow", highlight=False
                    )
    finally:
        drawing.flush()


async def _attach(service: Service, lines: AsyncIterator[bytes]) -> None:
    await anext(lines)
    click.echo(f"Watching {service.address}. Ctrl-C stops.", err=True)


class _Drawing:
    def __init__(self, max_characters: int | None) -> None:
        self.console = Console()
        # By trace id.
        self.gathered: dict[str, list[Seen]] = {}
        self._max_characters = max_characters
        self._traces: OrderedDict[str, Trace] = OrderedDict()

    def flush(self) -> None:
        gathered, self.gathered = self.gathered, {}
        for trace_id, records in gathered.items():
            trace = self._traces.pop(trace_id, None) or Trace(trace_id or "none")
            draw_trace(self.console, trace.add(records), self._max_characters)
            trace.steps = []
            if trace_id:
                self._traces[trace_id] = trace
            if len(self._traces) > _MOST_TRACES:
                self._traces.popitem(last=False)
