"""What the service gives a component."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ..otlp.batch import Payload
from .interfaces import Consumer

_EPOCH = time.time() - time.monotonic()


def steady_time() -> float:
    """Unix time, which does not jump when the system's clock is set."""
    return _EPOCH + time.monotonic()


class Place(NamedTuple):
    """A point in a pipeline."""

    pipeline: str
    # The processors that data has passed when it is here.
    passed: tuple[str, ...] = ()
    # The pipeline's exporters, by which it is known after it has been renamed.
    ends: tuple[str, ...] = ()


_NOWHERE = Place("")


@dataclass(frozen=True)
class Host:
    # The component's name in the config, such as `normalize/phoenix`.
    name: str
    # The data folder, which workers share. None when there is no service.
    data_dir: Path | None = None
    # By name.
    extensions: Mapping[str, Any] = field(default_factory=dict)
    clock: Callable[[], float] = steady_time
    # For a stage: the rest of its pipeline, or all the pipelines of a connector.
    downstream: Consumer | None = None
    # For a processor that is a stage: the place just after it, and the file that it may hold data in.
    place: Place = _NOWHERE
    spool: Path = Path()
    # The settings of the processors before it.
    earlier: Sequence[Any] = ()
    # Where data goes on that was held at some place, perhaps under an earlier config. None if nowhere.
    resume: Callable[[Place], Consumer | None] = lambda place: None
    # Runs the `redact` and `limit` that come before a place, for content that a stage adds there.
    bound_content: Callable[[Place, Payload], Payload] = lambda place, payload: payload
    # For a connector: each of its pipelines, and what joins outputs so that a retry repeats nothing in any.
    pipelines: Mapping[str, Consumer] = field(default_factory=dict)
    fanout: Callable[[Mapping[str, Consumer]], Consumer] | None = None
    is_ready: Callable[[], bool] = bool
