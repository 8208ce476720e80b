"""Runs documents through the processors, and writes, compares or sends the results."""

import re
import sys
from functools import partial
from typing import TYPE_CHECKING, Literal

import click

from ...component.registry import type_of
from ...config.errors import ConfigError, nearest
from ...config.model import Config
from ...genai import names
from ...genai.rules.rewriter import Rewriter
from ...otlp import views_pb2 as views
from ...otlp.batch import Batch, Payload
from ...otlp.codec import json_encode
from ...otlp.signals import SIGNALS, TRACES, Signal
from ...runtime.build import build_transforms, processors_for
from ...runtime.chain import Chain
from ...util.jsontext import Unreadable
from ...util.terminal import printable
from ..reader import Document, MessageList, Problem, Request
from .diff import diff_lines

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


def processors_of(config: Config, pipeline: str | None) -> dict[Signal, list[str]]:
    """Of each signal's first pipeline, or of the one that is named. A signal with none borrows another's."""
    pipelines = config.service.pipelines
    if pipeline and pipeline not in pipelines:
        raise ConfigError(f"--pipeline: {pipeline!r} is not in the config; {nearest(pipeline, pipelines)}")
    processors = {}
    for signal in SIGNALS.values():
        candidates = [name for name in pipelines if type_of(name) == signal.name] or pipelines
        processors[signal] = processors_for(config, pipeline or next(iter(candidates)), signal.name)
    return processors


class Job:
    def __init__(
        self,
        config: Config,
        pipeline: str | None,
        output: Literal["data", "diff", "none"],
        backfill: Backfill | None,
    ) -> None:
        self.changed = self.problems = 0
        self._output = output
        self._backfill = backfill
        processors, transforms = processors_of(config, pipeline), build_transforms(config, data_dir=None)
        self._chains = {
            signal: Chain(signal.name, signal, [name for name in listed if name in transforms], transforms)
            for signal, listed in processors.items()
        }
        self._staged = None
        if stages := [name for listed in processors.values() for name in listed if name not in transforms]:
            if output != "data":
                raise click.UsageError(
                    f"--diff and --check compare each request alone, so not with {stages[0]}"
                )
            from .staged import StagedPipelines

            self._staged = StagedPipelines(config, processors, self._emit)

    def finish(self) -> None:
        if self._staged:
            self._staged.finish()

    def close(self) -> None:
        if self._staged:
            self._staged.close()

    def _emit(self, signal: Signal, result: Payload) -> None:
        if result.items and self._backfill:
            self._backfill.add(signal, result)
        elif result.items and self._output == "data":
            _write_line(json_encode.encode(signal, result.data))

    def take(self, document: Document) -> None:
        match document:
            case Problem(place, cause):
                self.problems += 1
                click.echo(printable(f"{place}: {cause}"), err=True)
            case Request(_, signal, payload) if self._staged:
                self._staged.add(signal, payload)
            case Request(place, signal, payload):
                self._emit(signal, self._process(place, signal, payload))
            case MessageList(place, text):
                self._take_messages(place, text.decode(errors="replace").encode())

    def _take_messages(self, place: str, text: bytes) -> None:
        try:
            Rewriter().text(names.INPUT_MESSAGES, text, [])
        except Unreadable as error:
            return self.take(Problem(place, _CAUSES[error.reason]))
        if self._backfill:
            return self.take(Problem(place, "a message list has no span to export"))
        span = views.Span(attributes=[{"key": names.INPUT_MESSAGES, "value": {"string_value": text}}])
        request = views.Request(resources=[{"scopes": [{"items": [span.SerializeToString()]}]}])
        result = self._process(place, TRACES, Payload(request.SerializeToString(), 1))
        if result.items and self._output == "data":
            (span_after,) = Batch(TRACES, result).records()
            _write_line(_LINE_BREAK.sub(b"", span_after.text(names.INPUT_MESSAGES) or b"[]"))
        return None

    def _process(self, place: str, signal: Signal, payload: Payload) -> Payload:
        return self._chains[signal].run(
            payload, None if self._output == "data" else partial(self._compare, place)
        )

    def _compare(self, place: str, batch: Batch) -> None:
        if batch.has_changes:
            self.changed += sum(record.dropped or record.has_changes for record in batch.opened()) or 1
            for line in diff_lines(place, batch) if self._output == "diff" else ():
                click.secho(printable(line), fg=_DIFF_COLOURS.get(line[:1]))


def _write_line(line: bytes) -> None:
    sys.stdout.buffer.write(line + b"\n")
    sys.stdout.buffer.flush()  # The input may be a pipe that stays open.
