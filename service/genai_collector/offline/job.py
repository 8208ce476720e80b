"""Runs documents through the processors, and writes, compares or sends the results."""

import re
import sys
from typing import TYPE_CHECKING, Literal

import click

from ..config.model import Config, type_of
from ..errors import ConfigError, nearest
from ..genai import names
from ..genai.jsontext import Unreadable
from ..genai.rewriter import Rewriter
from ..otlp import json_encode, values
from ..otlp import views_pb2 as views
from ..otlp.batch import Batch, Payload
from ..otlp.signals import SIGNALS, TRACES, Signal
from ..otlp.wire import delimited
from ..processors.chain import Chain, build_processors
from ..terminal import printable
from .diff import diff_lines
from .reader import Document, MessageList, Problem, Request

if TYPE_CHECKING:
    from .backfill import Backfill

_LINE_BREAK = re.compile(rb"[\r\n]+")
_DIFF_COLOURS = {"-": "red", "+": "green", "@": "cyan"}
_CAUSES = {
    "truncated": "the JSON is cut short",
    "too_deep": "the JSON is nested too deep",
    "not_json": "not JSON, nor OTLP protobuf",
    "wrong_shape": "neither an OTLP request nor a list of messages",
}


def chains_of(config: Config, pipeline: str | None) -> dict[Signal, Chain]:
    """Each signal's first pipeline, or the one that is named. A signal with none borrows another's processors."""
    pipelines = config.service.pipelines
    if pipeline and pipeline not in pipelines:
        raise ConfigError(f"--pipeline: {pipeline!r} is not in the config; {nearest(pipeline, pipelines)}")
    processors = build_processors(config, data_dir=None)
    chains = {}
    for signal in SIGNALS.values():
        candidates = [name for name in pipelines if type_of(name) == signal.name] or pipelines
        name = pipeline or next(iter(candidates))
        chains[signal] = Chain(name, signal, pipelines[name].processors, processors)
    return chains


class Job:
    def __init__(
        self,
        chains: dict[Signal, Chain],
        output: Literal["data", "diff", "none"],
        backfill: "Backfill | None",
    ) -> None:
        self.changed = self.problems = 0
        self._chains = chains
        self._output = output
        self._backfill = backfill

    def take(self, document: Document) -> None:
        match document:
            case Problem(place, cause):
                self.problems += 1
                click.echo(printable(f"{place}: {cause}"), err=True)
            case Request(place, signal, payload):
                result = self._process(place, signal, payload)
                if result.items and self._backfill:
                    self._backfill.add(signal, result)
                elif result.items and self._output == "data":
                    _write_line(json_encode.encode(signal, result.data))
            case MessageList(place, text):
                self._take_messages(place, text.decode(errors="replace").encode())

    def _take_messages(self, place: str, text: bytes) -> None:
        try:
            Rewriter().text(names.INPUT_MESSAGES, text, [])
        except Unreadable as error:
            return self.take(Problem(place, _CAUSES[error.reason]))
        if self._backfill:
            return self.take(Problem(place, "a message list has no span to export"))
        span = views.Span(attributes=[{"key": names.INPUT_MESSAGES, "value": delimited(values.STRING, text)}])
        request = views.Request(resources=[{"scopes": [{"items": [span.SerializeToString()]}]}])
        result = self._process(place, TRACES, Payload(request.SerializeToString(), 1))
        if result.items and self._output == "data":
            encoded = Batch(TRACES, result).groups[0].open(0).encoded(names.INPUT_MESSAGES)
            _write_line(_LINE_BREAK.sub(b"", values.text_of(encoded) or b"[]"))
        return None

    def _process(self, place: str, signal: Signal, payload: Payload) -> Payload:
        result, batch = self._chains[signal].run(payload, keeps_originals=self._output != "data")
        if result is not payload:
            self.changed += sum(len(group.changed()) for group in batch.groups) or 1
            if self._output == "diff":
                for line in diff_lines(place, batch):
                    click.secho(printable(line), fg=_DIFF_COLOURS.get(line[:1]))
        return result


def _write_line(line: bytes) -> None:
    sys.stdout.buffer.write(line + b"\n")
    sys.stdout.buffer.flush()  # The input may be a pipe that stays open.
