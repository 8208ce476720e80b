"""Metrics that are read at each scrape, from the data folder and the operating system."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from operator import add

import psutil
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from ... import __version__
from ...component.factory import SPANS_AND_LOGS
from ...component.registry import factory_of
from ...config.model import Config
from ...delivery.destination import QUEUE_LABELS
from ...storage.inventory import HELD, take_inventory
from ...storage.segments import QUEUED
from ...telemetry.metrics import Snapshot, snapshot

# A name, a meaning, the field of `QueueUsage` to sum, and whether of queued data, of dead letters or of both.
_QUEUE_GAUGES = (
    ("otelcol_exporter_queue_size", "Bytes on disk, queued or set aside.", "size", (True, False)),
    ("genai_collector_queue_items", "Items that wait on disk.", "items", (True,)),
    ("genai_collector_queue_oldest_age_seconds", "Age of the oldest item that waits.", "age", (True,)),
    ("genai_collector_set_aside_items", "Items that are set aside on disk.", "items", (False,)),
    (
        "genai_collector_set_aside_bytes",
        "Bytes that are set aside, unreadable ones included.",
        "size",
        (False,),
    ),
)
_HELD_GAUGES = (
    ("genai_collector_held_items", "Items that a processor holds on disk.", "items"),
    ("genai_collector_held_bytes", "Bytes that a processor holds on disk.", "size"),
    ("genai_collector_held_oldest_age_seconds", "Age of the oldest item that a processor holds.", "age"),
)
_STARTED = time.monotonic()


def take_readings(config: Config) -> Snapshot:
    return snapshot([*_queues(config), *_processes()])


def _queues(config: Config) -> Iterator[Metric]:
    capacities = {
        (name, signal): settings.sending_queue.capacity
        for name, settings in config.exporters.items()
        for signal in config.signals_of("exporters", name)
    }
    yield _gauge("otelcol_exporter_queue_capacity", "The most bytes that the queue may hold.", capacities)
    inventory = take_inventory(config.data_dir)
    usages = [usage for usage in inventory if usage.state != HELD]
    for name, meaning, field, is_queued in _QUEUE_GAUGES:
        sums = dict.fromkeys(capacities, 0.0)
        for usage in usages:
            if (usage.state == QUEUED) in is_queued:
                labels = (usage.owner, usage.signal.name)
                sums[labels] = sums.get(labels, 0) + getattr(usage, field)
        yield _gauge(name, meaning, sums)
    holders = [name for name in config.processors if factory_of("processors", name).holds_data]
    for name, meaning, field in _HELD_GAUGES:
        sums = {(each, signal): 0 for each in holders for signal in SPANS_AND_LOGS}
        for usage in inventory:
            if usage.state == HELD:
                labels = (usage.owner, usage.signal.name)
                sums[labels] = (max if field == "age" else add)(sums.get(labels, 0), getattr(usage, field))
        yield _gauge(name, meaning, sums, ("processor", "otel_signal"))


def _gauge(
    name: str, meaning: str, by_queue: dict[tuple[str, str], float], label_names: Sequence[str] = QUEUE_LABELS
) -> Metric:
    family = GaugeMetricFamily(name, meaning, labels=label_names)
    for labels, value in by_queue.items():
        family.add_metric(labels, value)
    return family


def _processes() -> Iterator[Metric]:
    own = psutil.Process()
    cpu = memory = 0.0
    for process in (own, *own.children()):
        with suppress(psutil.Error):
            times = process.cpu_times()
            cpu += times.user + times.system + times.children_user + times.children_system
            memory += process.memory_info().rss
    yield CounterMetricFamily(
        "otelcol_process_uptime_total", "Seconds since the start.", time.monotonic() - _STARTED
    )
    yield CounterMetricFamily(
        "otelcol_process_cpu_seconds_total", "CPU time of the process and its workers.", cpu
    )
    yield GaugeMetricFamily(
        "otelcol_process_memory_rss", "Resident bytes of the process and its workers.", memory
    )
    build = GaugeMetricFamily("genai_collector_build_info", "Always 1.", labels=["version"])
    build.add_metric([__version__], 1)
    yield build
