"""Runs pipelines that hold data, with a spool that lasts until the end of the input."""

import asyncio
import tempfile
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

from ...component.errors import RetryableError
from ...component.host import Host
from ...component.interfaces import Stage
from ...config.errors import UserError
from ...config.model import Config
from ...otlp.batch import Batch, Payload
from ...otlp.signals import TRACES, Signal
from ...runtime.admin.tap import Tap
from ...runtime.processing import Processing


class StagedPipelines:
    def __init__(
        self, config: Config, processors: dict[Signal, list[str]], emit: Callable[[Signal, Payload], None]
    ) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="genai-collector-")
        self._runner = asyncio.Runner()
        self._stages: list[Stage] = []
        processing = Processing(config, Host(""), Path(self._folder.name), self._stages, Tap())
        self._output = _Output(emit)
        # Traces come last, so that their stages are the first to be flushed.
        self._inputs = {
            signal: processing.add(signal.name, processors[signal], (), self._output)
            for signal in sorted(processors, key=lambda signal: signal is TRACES)
        }

    def add(self, signal: Signal, payload: Payload) -> None:
        self._run(self._inputs[signal].consume([Batch(signal, payload)]))

    def finish(self) -> None:
        """Decide on everything that is held."""
        for stage in reversed(self._stages):
            self._run(stage.flush())

    def close(self) -> None:
        for stage in self._stages:
            self._runner.run(stage.shutdown())
        self._runner.close()
        self._folder.cleanup()

    def _run(self, work: Coroutine[Any, Any, None]) -> None:
        try:
            self._runner.run(work)
        except RetryableError as error:
            raise UserError(str(error)) from None
        if self._output.error:
            raise self._output.error


class _Output:
    """A stage would hold on to data that it cannot pass on, so an error is kept here to end the command."""

    def __init__(self, emit: Callable[[Signal, Payload], None]) -> None:
        self._emit = emit
        self._one_at_a_time = asyncio.Lock()
        self.error: Exception | None = None

    async def consume(self, batches: list[Batch]) -> None:
        async with self._one_at_a_time:
            try:
                for batch in () if self.error else batches:
                    await asyncio.to_thread(self._emit, batch.signal, batch.payload)  # Exporting runs a loop.
            except Exception as error:
                self.error = error
