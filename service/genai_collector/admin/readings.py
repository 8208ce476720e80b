"""Metrics that are read at each scrape, from the data folder and the operating system."""

import time
from contextlib import suppress

import psutil

from .. import __version__
from ..config.model import Config, type_of
from ..delivery.destination import QUEUE_LABELS
from ..delivery.inventory import take_inventory
from ..delivery.store import QUEUED
from ..metrics import Counter, Gauge, Snapshot

QUEUE_SIZE = Gauge("otelcol_exporter_queue_size", "Bytes on disk, queued or set aside.", *QUEUE_LABELS)
QUEUE_CAPACITY = Gauge(
    "otelcol_exporter_queue_capacity", "The most bytes that the queue may hold.", *QUEUE_LABELS
)
QUEUED_ITEMS = Gauge("genai_collector_queue_items", "Items that wait on disk.", *QUEUE_LABELS)
QUEUE_AGE = Gauge(
    "genai_collector_queue_oldest_age_seconds", "Age of the oldest item that waits.", *QUEUE_LABELS
)
ASIDE_ITEMS = Gauge("genai_collector_set_aside_items", "Items that are set aside on disk.", *QUEUE_LABELS)
ASIDE_BYTES = Gauge(
    "genai_collector_set_aside_bytes", "Bytes that are set aside, unreadable ones included.", *QUEUE_LABELS
)
UPTIME = Counter("otelcol_process_uptime_total", "Seconds since the start.")
CPU = Counter("otelcol_process_cpu_seconds_total", "CPU time of the process and its workers.")
MEMORY = Gauge("otelcol_process_memory_rss", "Resident bytes of the process and its workers.")
BUILD = Gauge("genai_collector_build_info", "Always 1.", "version")

_STARTED = time.monotonic()


def take_readings(config: Config) -> Snapshot:
    return _queues(config) | _processes()


def _queues(config: Config) -> Snapshot:
    capacities = {
        (exporter, type_of(name)): config.exporters[exporter].sending_queue.capacity
        for name, pipeline in config.service.pipelines.items()
        for exporter in pipeline.exporters
    }
    readings: Snapshot = {
        gauge.name: {labels: [0] for labels in capacities}
        for gauge in (QUEUE_SIZE, QUEUED_ITEMS, QUEUE_AGE, ASIDE_ITEMS, ASIDE_BYTES)
    }
    for usage in take_inventory(config.data_dir):
        if usage.state == QUEUED:
            amounts = {QUEUED_ITEMS: usage.items, QUEUE_AGE: usage.age}
        else:
            amounts = {ASIDE_ITEMS: usage.items, ASIDE_BYTES: usage.size}
        for gauge, amount in (amounts | {QUEUE_SIZE: usage.size}).items():
            readings[gauge.name].setdefault((usage.owner, usage.signal.name), [0])[0] += amount
    return readings | {QUEUE_CAPACITY.name: {labels: [capacity] for labels, capacity in capacities.items()}}


def _processes() -> Snapshot:
    own = psutil.Process()
    cpu = memory = 0.0
    for process in (own, *own.children()):
        with suppress(psutil.Error):
            times = process.cpu_times()
            cpu += times.user + times.system + times.children_user + times.children_system
            memory += process.memory_info().rss
    return {
        UPTIME.name: {(): [time.monotonic() - _STARTED]},
        CPU.name: {(): [cpu]},
        MEMORY.name: {(): [memory]},
        BUILD.name: {(__version__,): [1]},
    }
