"""Checks that the pipelines name real components, and join into a graph with no cycle."""

from collections import defaultdict
from collections.abc import Collection
from graphlib import CycleError, TopologicalSorter
from typing import Any

from ..component.factory import SIGNAL_NAMES
from ..component.registry import type_of
from .errors import ConfigError, nearest
from .service import PipelineSettings

Pipelines = dict[str, PipelineSettings]


def check_pipelines(pipelines: Pipelines, defined: dict[str, dict[str, Any]]) -> dict[str, set[str]]:
    """Return the names that are used, by section."""
    if not pipelines:
        raise ConfigError("service.pipelines: name at least one pipeline")
    connectors = defined["connectors"]
    used: dict[str, set[str]] = defaultdict(set)
    for name, pipeline in pipelines.items():
        key, signal = f"service.pipelines.{name}", type_of(name)
        if signal not in SIGNAL_NAMES:
            raise ConfigError(f"{key}: a pipeline is named for its signal; {nearest(signal, SIGNAL_NAMES)}")
        for section in ("receivers", "processors", "exporters"):
            listed, ends = getattr(pipeline, section), {} if section == "processors" else connectors
            if not listed and section != "processors":
                raise ConfigError(f"{key}.{section}: name at least one")
            check_names(f"{key}.{section}", listed, section, defined[section] | ends)
            for component in listed:
                home = "connectors" if component in ends else section
                used[home].add(component)
                try:
                    if settings := defined[home][component]:
                        settings.check_signal(signal)
                except ValueError as error:
                    raise ConfigError(f"{home}.{component}.{error}") from None
    _check_connectors(pipelines, used["connectors"])
    return {section: used[section] for section in defined}


def check_names(key: str, names: list[str], section: str, defined: Collection[str]) -> None:
    for name in names:
        if name not in defined:
            raise ConfigError(f"{key}: {name!r} is not defined under {section}; {nearest(name, defined)}")
        if names.count(name) > 1:
            raise ConfigError(f"{key}: {name!r} is listed twice")


def listing(pipelines: Pipelines, section: str, component: str, signal: str) -> list[str]:
    """The pipelines of a signal that list a component among their receivers or exporters."""
    return [
        name
        for name, each in pipelines.items()
        if type_of(name) == signal and component in getattr(each, section)
    ]


def _check_connectors(pipelines: Pipelines, connectors: set[str]) -> None:
    graph: TopologicalSorter[str] = TopologicalSorter()
    for connector in sorted(connectors):
        for signal in SIGNAL_NAMES:
            feeding, fed = (listing(pipelines, end, connector, signal) for end in ("exporters", "receivers"))
            if bool(feeding) != bool(fed):
                role = "receiver" if feeding else "exporter"
                raise ConfigError(f"connectors.{connector}: no {signal} pipeline has it as its {role}")
            for pipeline in fed:
                graph.add(pipeline, *feeding)
    try:
        graph.prepare()
    except CycleError as error:
        raise ConfigError(
            f"service.pipelines: connectors form a cycle: {' -> '.join(error.args[1])}"
        ) from None
