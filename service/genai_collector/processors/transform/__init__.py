"""`transform`: edits data with OTTL statements."""

from typing import Literal

from ...component.factory import Factory
from ...config.errors import Problems
from ...config.settings import ComponentSettings, Settings
from ...ottl.editors import EDITORS
from ...ottl.program import ErrorMode, Program

ContextName = Literal["resource", "scope", "span", "spanevent", "log", "metric", "datapoint"]


class StatementGroup(Settings, frozen=True):
    statements: list[str]
    context: ContextName | None = None
    conditions: list[str] = []
    error_mode: ErrorMode | None = None


class TransformSettings(ComponentSettings, frozen=True):
    error_mode: ErrorMode = "ignore"
    trace_statements: list[str | StatementGroup] = []
    log_statements: list[str | StatementGroup] = []
    metric_statements: list[str | StatementGroup] = []

    def __post_init__(self) -> None:
        self.programs("")

    def programs(self, prefix: str) -> dict[str, list[Program]]:
        """By signal. Bare statements make one group, so they share a context and a cache."""
        programs: dict[str, list[Program]] = {}
        with Problems() as problems:
            for signal in ("traces", "logs", "metrics"):
                key = f"{signal[:-1]}_statements"
                entries = getattr(self, key)
                groups = {
                    f"{key}[{index}]": each for index, each in enumerate(entries) if not isinstance(each, str)
                }
                if entries and not groups:
                    groups = {key: StatementGroup(entries)}
                elif len(groups) < len(entries):
                    problems.add(f"{key}: list either statements or groups of them, and not both")
                programs[signal] = []
                for label, group in groups.items():
                    with problems.caught():
                        mode = group.error_mode or self.error_mode
                        programs[signal].append(
                            Program(
                                prefix + label,
                                signal,
                                group.context,
                                mode,
                                group.conditions,
                                group.statements,
                                EDITORS,
                            )
                        )
        return programs


FACTORY = Factory(TransformSettings, "processor:Statements")
