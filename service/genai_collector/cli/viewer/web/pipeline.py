"""A running service's pipelines, with what its metrics say of each component."""

import json
import time
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

from ....component.registry import REGISTRY, type_of
from ....otlp.signals import SIGNALS, Signal
from ....util.terminal import human_bytes
from ..formats import duration
from ..service import Service

# Rates are taken over about this many seconds.
_WINDOW = 10


@dataclass
class Node:
    name: str
    # Items a second. None until there are two readings.
    rate: float | None
    total: float
    state: str = ""
    is_failing: bool = False
    facts: dict[str, str] = field(default_factory=dict)
    # By reason.
    drops: dict[str, float] = field(default_factory=dict)


class Pipeline(NamedTuple):
    name: str
    noun: str
    receivers: list[Node]
    processors: list[Node]
    exporters: list[Node]


class _Reading(NamedTuple):
    time: float
    samples: list[Sample]

    def matching(self, name: str, **labels: str) -> list[Sample]:
        return [each for each in self.samples if each.name == name and labels.items() <= each.labels.items()]

    def sum(self, name: str, **labels: str) -> float:
        return sum(each.value for each in self.matching(name, **labels))


class PipelineView:
    def __init__(self, service: Service) -> None:
        self.pipelines: list[Pipeline] = []
        self._service = service
        self._readings: list[_Reading] = []

    async def refreshed(self) -> Self:
        graph = json.loads(await self._service.get("/pipelines"))
        families = text_string_to_metric_families(await self._service.get("/metrics"))
        self._now = _Reading(
            time.monotonic(),
            [each for family in families for each in family.samples if "le" not in each.labels],
        )
        self._readings = [
            *(each for each in self._readings if self._now.time - each.time < _WINDOW),
            self._now,
        ]
        self.pipelines = []
        for name, components in graph.items():
            signal = SIGNALS[type_of(name)]
            ends = [
                [
                    _connector(each) if type_of(each) in REGISTRY["connectors"] else build(each, signal)
                    for each in components[section]
                ]
                for section, build in (
                    ("receivers", self._receiver),
                    ("processors", self._processor),
                    ("exporters", self._exporter),
                )
            ]
            self.pipelines.append(Pipeline(name, signal.noun, *ends))
        return self

    def _node(self, name: str, metric: str, **labels: str) -> Node:
        total, earlier = self._now.sum(metric, **labels), self._readings[0]
        elapsed = self._now.time - earlier.time
        return Node(
            name, max(total - earlier.sum(metric, **labels), 0) / elapsed if elapsed > 0.5 else None, total
        )

    def _receiver(self, name: str, signal: Signal) -> Node:
        node = self._node(name, f"otelcol_receiver_accepted_{signal.unit}_total", receiver=name)
        for each in self._now.matching(
            "genai_collector_receiver_requests_total", receiver=name, data_type=signal.name
        ):
            if (status := each.labels["status"]) != "ok":
                reason = f"requests refused as {status.replace('_', ' ')}"
                node.drops[reason] = node.drops.get(reason, 0) + each.value
        return node

    def _processor(self, name: str, signal: Signal) -> Node:
        now, labels = self._now, {"processor": name, "otel_signal": signal.name}
        node = self._node(name, "otelcol_processor_outgoing_items_total", **labels)
        failed = now.sum("genai_collector_processor_failed_items_total", **labels, action="dropped")
        node.drops["dropped after an exception"] = failed
        if now.matching("genai_collector_held_items", **labels):
            node.facts["Held"] = f"{now.sum('genai_collector_held_items', **labels):,.0f}"
            node.drops["dropped with their trace"] = now.sum(
                "genai_collector_sampled_out_items_total", **labels
            )
        else:
            incoming = now.sum("otelcol_processor_incoming_items_total", **labels)
            node.drops["dropped by its rules"] = incoming - node.total - failed
        return node

    def _exporter(self, name: str, signal: Signal) -> Node:
        now, labels, sent = (
            self._now,
            {"exporter": name, "data_type": signal.name},
            f"otelcol_exporter_sent_{signal.unit}_total",
        )
        node = self._node(name, sent, exporter=name)
        statuses = [
            each.labels["status"] for each in now.matching("genai_collector_exporter_last_status", **labels)
        ]
        node.is_failing = bool(now.sum("genai_collector_exporter_down", **labels))
        node.state = "down" if node.is_failing else "up" if statuses else "idle"
        for each in now.matching(sent, exporter=name):
            if each.labels.get("server_address"):
                node.facts["To"] = "{server_address}:{server_port}{url_path}".format(**each.labels)
        node.facts["Last status"] = ", ".join(statuses) or "nothing sent yet"
        size, capacity = (
            human_bytes(now.sum(f"otelcol_exporter_queue_{each}", **labels)) for each in ("size", "capacity")
        )
        node.facts["Queue"] = (
            f"{now.sum('genai_collector_queue_items', **labels):,.0f} waiting, {size} of {capacity}"
        )
        if age := now.sum("genai_collector_queue_oldest_age_seconds", **labels):
            node.facts["Oldest"] = duration(int(age * 1e9))
        node.drops = {
            reason: now.sum(f"genai_collector_{metric}", **labels)
            for reason, metric in _EXPORTER_DROPS.items()
        }
        return node


_EXPORTER_DROPS = {
    "set aside on disk": "set_aside_items",
    "rejected by the destination": "exporter_rejected_items_total",
    "dropped as the queue was full": "exporter_dropped_items_total",
    "discarded, with no route": "discarded_items_total",
}


def _connector(name: str) -> Node:
    return Node(name, None, 0, state="connector")
