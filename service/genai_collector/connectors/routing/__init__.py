"""`routing`: sends data to the pipelines of the first route that it matches."""

from typing import Literal

from ...component.factory import Factory
from ...component.registry import type_of
from ...config.errors import Problems
from ...config.settings import ComponentSettings, Settings
from ...ottl.editors import EDITORS
from ...ottl.program import ErrorMode, Program

_EDITORS = {"route": lambda: None} | {name: EDITORS[name] for name in ("delete_key", "delete_matching_keys")}


class Route(Settings, frozen=True):
    pipelines: list[str]
    context: Literal["resource", "span", "log", "metric", "datapoint", "request"] | None = None
    condition: str = ""
    statement: str = ""
    action: Literal["move", "copy"] = "move"

    def __post_init__(self) -> None:
        if bool(self.condition) == bool(self.statement):
            raise ValueError("set either condition or statement")
        if not self.pipelines:
            raise ValueError("pipelines: name at least one")


class RoutingSettings(ComponentSettings, frozen=True):
    table: list[Route]
    default_pipelines: list[str] = []
    error_mode: ErrorMode = "propagate"

    def __post_init__(self) -> None:
        if not self.table:
            raise ValueError("table: name at least one route")
        self.programs("")

    def pipelines(self) -> list[str]:
        return [*(name for route in self.table for name in route.pipelines), *self.default_pipelines]

    def check_signal(self, signal: str) -> None:
        if others := [name for name in self.pipelines() if type_of(name) != signal]:
            raise ValueError(
                f"table: {signal} cannot go to {others[0]}; use one routing connector for each signal"
            )

    def programs(self, prefix: str) -> list[Program]:
        programs = []
        with Problems() as problems:
            for index, route in enumerate(self.table):
                signal = type_of(route.pipelines[0])
                with problems.caught():
                    program = Program(
                        f"{prefix}table[{index}]",
                        signal if signal in ("logs", "metrics") else "traces",
                        "resource" if route.context == "request" else route.context,
                        self.error_mode,
                        [route.condition] if route.condition else [],
                        [route.statement] if route.statement else [],
                        _EDITORS,
                        default_context="resource",
                    )
                    if program.context == "spanevent":
                        raise ValueError(f"table[{index}]: events cannot be routed apart from their span")
                    program.markers = program.markers if route.condition else None
                    programs.append(program)
        return programs


FACTORY = Factory(RoutingSettings, "connector:Routing")
