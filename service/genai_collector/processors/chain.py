"""Builds a pipeline's processors and runs a payload through them."""

import time
from pathlib import Path
from typing import Any

from ..config.limit import LimitSettings
from ..config.model import Config
from ..config.normalize import NormalizeSettings
from ..config.redact import RedactSettings
from ..config.usage import UsageSettings
from ..errors import ConfigError
from ..metrics import Counter, Histogram
from ..otlp.batch import Batch, Payload
from ..otlp.signals import METRICS, Signal
from .base import Context, Processor

_LABELS = ("processor", "otel_signal")
INCOMING = Counter(
    "otelcol_processor_incoming_items_total", "Items that entered a processor's pipeline.", *_LABELS
)
OUTGOING = Counter(
    "otelcol_processor_outgoing_items_total", "Items that left a processor's pipeline.", *_LABELS
)
DURATION = Histogram(
    "genai_collector_processing_duration_seconds", "Time in a pipeline's processors.", "pipeline"
)


def build_processors(config: Config, data_dir: Path | None) -> dict[str, Processor]:
    processors = {}
    for name, settings in config.processors.items():
        try:
            processors[name] = _class_for(settings)(settings, Context(name, data_dir))
        except ConfigError as error:
            problem = str(error)
            raise ConfigError(
                problem if name in problem.partition(":")[0] else f"processors.{name}: {problem}"
            ) from None
    return processors


def import_processors(config: Config) -> None:
    for settings in config.processors.values():
        _class_for(settings)


def _class_for(settings: object) -> Any:
    """Each processor is imported only when it is used."""
    match settings:
        case NormalizeSettings():
            from .normalize import Normalize

            return Normalize
        case RedactSettings():
            from .redact import Redact

            return Redact
        case LimitSettings():
            from .limit import Limit

            return Limit
        case UsageSettings():
            from .usage import Usage

            return Usage
    from .python import PythonFunction

    return PythonFunction


class Chain:
    def __init__(
        self, pipeline: str, signal: Signal, names: list[str], processors: dict[str, Processor]
    ) -> None:
        # `batch` and `memory_limiter` may be named, and are nothing.
        self.names = [name for name in names if name in processors and signal is not METRICS]
        self.pipeline = pipeline
        self.signal = signal
        self._processors = [processors[name] for name in self.names]
        self._counts = [
            (INCOMING.labels(name, signal.name), OUTGOING.labels(name, signal.name)) for name in self.names
        ]
        self._duration = DURATION.labels(pipeline)

    def run(self, payload: Payload, keeps_originals: bool = False) -> tuple[Payload, Batch]:
        """The result, and the batch whose items say which rules fired and, if asked, what they were."""
        started = time.perf_counter()
        batch = Batch(self.signal, payload)
        if keeps_originals:
            _ = batch.groups
        for processor in self._processors:
            processor.process(batch)
        result = batch.close()
        for incoming, outgoing in self._counts:
            incoming.value += payload.items
            outgoing.value += result.items
        self._duration.observe(time.perf_counter() - started)
        return result, batch
