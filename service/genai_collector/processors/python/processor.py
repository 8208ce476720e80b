"""Runs the user's own Python function on each GenAI span and log record."""

import importlib
import inspect
import logging
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from ...component.host import Host
from ...component.interfaces import Transform
from ...config.errors import ConfigError, nearest
from ...genai import recognition
from ...otlp.batch import Batch
from ...otlp.record import Record
from ...telemetry.metrics import counter
from ..span import Span
from . import PythonSettings

log = logging.getLogger(__name__)

RESULTS = counter(
    "genai_collector_python_spans_total",
    "Spans and log records given to your function, by result: unchanged, edited, dropped or failed.",
    "processor",
    "result",
)


class _Imported(NamedTuple):
    settings: PythonSettings
    module: ModuleType
    source: bytes


_IMPORTED: dict[str, _Imported] = {}


class PythonFunction(Transform):
    def __init__(self, settings: PythonSettings, host: Host) -> None:
        self._name = host.name
        self._function = _load(settings)
        self._drops_on_error = settings.on_error == "drop"
        self._reported: set[tuple[str, str]] = set()

    def conceal(self, batch: Batch) -> None:
        """Nobody knows what the function hides, and running it twice may have effects."""
        for scope in batch.scopes:
            batch.drop_scope(scope)

    def apply(self, batch: Batch) -> None:
        for record in filter(recognition.is_genai, batch.each(recognition.MARKERS)):
            RESULTS.labels(self._name, self._run(record)).inc()

    def _run(self, record: Record) -> str:
        try:
            span = Span(record)
            self._function(span)
            if span.dropped:
                record.dropped = True
                return "dropped"
            if not span.commit():
                return "unchanged"
        except (Exception, SystemExit) as error:
            self._report(error)
            record.dropped = self._drops_on_error
            return "failed"
        record.fired.append("python")
        return "edited"

    def _report(self, error: BaseException) -> None:
        """Once for each kind and place. The exception's text is left out, because it may quote a prompt."""
        frames = traceback.extract_tb(error.__traceback__)
        source = getattr(inspect.getmodule(self._function), "__file__", None)
        frame = next((frame for frame in reversed(frames) if frame.filename == source), frames[-1])
        failure = (type(error).__name__, f"{frame.filename}:{frame.lineno}")
        if failure not in self._reported:
            self._reported.add(failure)
            effect = "dropped" if self._drops_on_error else "forwarded without its edits"
            log.warning("%s raised %s at %s; such spans are %s", self._name, *failure, effect)


def _import(name: str, settings: PythonSettings) -> ModuleType:
    """After a reload of the config, which makes new settings, a module whose file has changed is run again."""
    loaded = _IMPORTED.get(name)
    if loaded and loaded.settings is settings:
        return loaded.module
    if loaded and loaded.source != _source_of(loaded.module):
        sys.modules.pop(name, None)
    importlib.invalidate_caches()
    module = importlib.import_module(name)
    _IMPORTED[name] = _Imported(settings, module, _source_of(module))
    return module


def _source_of(module: ModuleType) -> bytes:
    return Path(file).read_bytes() if (file := getattr(module, "__file__", None)) else b""


def _load(settings: PythonSettings) -> Callable[[Span], object]:
    module_name, _, name = settings.function.partition(":")
    if not module_name or not name:
        raise ConfigError(f"function is {settings.function!r}, and must be written as module:function")
    if settings.path is not None:
        folder = Path(settings.path).expanduser().resolve()
        if not folder.is_dir():
            raise ConfigError(f"path: {folder} is not a folder")
        if str(folder) not in sys.path:
            sys.path.insert(0, str(folder))
    try:
        module = _import(module_name, settings)
    except (Exception, SystemExit) as error:
        is_missing = isinstance(error, ModuleNotFoundError) and module_name.startswith(error.name or "?")
        advice = "; set path to the folder that holds it" if is_missing else ""
        raise ConfigError(f"cannot import {module_name}: {type(error).__name__}: {error}{advice}") from None
    function: Callable[[Span], object] | None = getattr(module, name, None)
    if not callable(function):
        functions = [each for each, _ in inspect.getmembers(module, inspect.isfunction)]
        raise ConfigError(f"{module_name} has no function {name!r}: {nearest(name, functions)}")
    if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
        raise ConfigError(f"{settings.function} must be a plain function, not async and not a generator")
    try:
        inspect.signature(function).bind(None)
    except TypeError, ValueError:
        raise ConfigError(f"{settings.function} must take one argument, the span") from None
    return function
