"""Checks that the pipelines name real components, and join into a graph with no cycle."""

from collections.abc import Collection
from graphlib import CycleError, TopologicalSorter
from typing import Any

from ..component.factory import SIGNAL_NAMES
from ..component.registry import factory_of, type_of
from .errors import ConfigError, Problems, nearest
from .service import PipelineSettings, ServiceSettings
from .settings import Neighbours

type Pipelines = dict[str, PipelineSettings]
_SECTIONS = ("receivers", "processors", "exporters")


def names_used(service: ServiceSettings) -> set[tuple[str, str]]:
    """Each section and name that the service may mean. An end of a pipeline may be a connector."""
    used = {("extensions", name) for name in service.extensions}
    for pipeline in service.pipelines.values():
        used |= {(section, name) for section in _SECTIONS for name in getattr(pipeline, section)}
        used |= {("connectors", name) for name in (*pipeline.receivers, *pipeline.exporters)}
    return used


def check_pipelines(pipelines: Pipelines, defined: dict[str, dict[str, Any]], problems: Problems) -> None:
    if not pipelines:
        problems.add("service.pipelines: name at least one pipeline")
    connectors = defined["connectors"]
    for name in connectors.keys() & {*defined["receivers"], *defined["exporters"]}:
        problems.add(f"connectors.{name}: a receiver or an exporter has the same name")
    for name, pipeline in pipelines.items():
        key, signal = f"service.pipelines.{name}", type_of(name)
        if signal not in SIGNAL_NAMES:
            problems.add(f"{key}: a pipeline is named for its signal; {nearest(signal, SIGNAL_NAMES)}")
            continue
        for section in _SECTIONS:
            listed, ends = getattr(pipeline, section), {} if section == "processors" else connectors
            if not listed and section != "processors":
                problems.add(f"{key}.{section}: name at least one")
            with problems.caught():
                check_names(f"{key}.{section}", listed, section, defined[section] | ends)
            for component in listed:
                home = "connectors" if component in ends else section
                try:
                    if settings := defined[home].get(component):
                        settings.check_signal(signal)
                except ValueError as error:
                    problems.add(f"{home}.{component}.{error}")
    for name, settings in connectors.items():
        fed = [key for key, each in pipelines.items() if name in each.receivers]
        for wanted in settings.pipelines() if settings and fed else ():
            if wanted not in fed:
                problems.add(
                    f"connectors.{name}: no pipeline {wanted!r} has it as its receiver; {nearest(wanted, fed)}"
                )
    with problems.caught():
        _check_connectors(pipelines, set(connectors))
        _check_places(pipelines, defined)


def _check_places(pipelines: Pipelines, defined: dict[str, dict[str, Any]]) -> None:
    with Problems() as problems:
        for name, pipeline in pipelines.items():
            earlier, later = (
                _linked(pipelines, name, end, defined["connectors"]) for end in ("receivers", "exporters")
            )
            ends = [end for each in (pipeline, *later) for end in each.exporters]
            for position, processor in enumerate(pipeline.processors):
                before = [
                    *(each for other in earlier for each in other.processors),
                    *pipeline.processors[:position],
                ]
                after = [
                    *pipeline.processors[position + 1 :],
                    *(each for other in later for each in other.processors),
                ]
                neighbours = Neighbours(
                    set(map(type_of, before)),
                    set(map(type_of, after + [end for end in ends if end in defined["connectors"]])),
                    [settings for end in ends if (settings := defined["exporters"].get(end))],
                    {type_of(key) for key, each in pipelines.items() if processor in each.processors},
                )
                try:
                    settings = defined["processors"].get(processor)
                    if settings and type_of(name) in factory_of("processors", processor).signals:
                        settings.check_place(neighbours)
                except ValueError as error:
                    problems.add(f"service.pipelines.{name}.processors: {processor} {error}")


def _linked(
    pipelines: Pipelines, start: str, end: str, connectors: Collection[str]
) -> list[PipelineSettings]:
    """The pipelines that connectors join to one end of a pipeline, however far away."""
    other_end, names = "exporters" if end == "receivers" else "receivers", [start]
    for name in names:
        for connector in filter(connectors.__contains__, getattr(pipelines[name], end)):
            names += [
                each for each in listing(pipelines, other_end, connector, type_of(start)) if each not in names
            ]
    return [pipelines[name] for name in names[1:]]


def check_names(key: str, names: list[str], section: str, defined: Collection[str]) -> None:
    with Problems() as problems:
        for name in names:
            if name not in defined:
                problems.add(f"{key}: {name!r} is not defined under {section}; {nearest(name, defined)}")
            if names.count(name) > 1:
                problems.add(f"{key}: {name!r} is listed twice")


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
