"""`filter`: drops what meets an OTTL condition."""

from ...component.factory import Factory
from ...config.errors import Problems
from ...config.settings import ComponentSettings, Settings
from ...ottl.paths import CONTEXTS_OF
from ...ottl.program import ErrorMode, Program
from ..attributes.matching import MatchProperties
from ..transform import ContextName


class ConditionGroup(Settings, frozen=True):
    conditions: list[str]
    context: ContextName | None = None
    error_mode: ErrorMode | None = None


class Selection(Settings, frozen=True):
    include: MatchProperties | None = None
    exclude: MatchProperties | None = None


class TraceConditions(Settings, frozen=True):
    resource: list[str] = []
    span: list[str] = []
    spanevent: list[str] = []


class LogConditions(Selection, frozen=True):
    resource: list[str] = []
    log_record: list[str] = []


class MetricConditions(Selection, frozen=True):
    resource: list[str] = []
    metric: list[str] = []
    datapoint: list[str] = []


class FilterSettings(ComponentSettings, frozen=True):
    error_mode: ErrorMode = "ignore"
    trace_conditions: list[str | ConditionGroup] = []
    log_conditions: list[str | ConditionGroup] = []
    metric_conditions: list[str | ConditionGroup] = []
    # The older forms.
    traces: TraceConditions = TraceConditions()
    logs: LogConditions = LogConditions()
    metrics: MetricConditions = MetricConditions()
    spans: Selection = Selection()

    def __post_init__(self) -> None:
        self.programs("")

    def programs(self, prefix: str) -> dict[str, list[Program]]:
        """By signal, with the highest context first."""
        programs: dict[str, list[Program]] = {signal: [] for signal in CONTEXTS_OF}
        with Problems() as problems:
            for signal, contexts in CONTEXTS_OF.items():
                for key, group in self._groups(signal).items():
                    with problems.caught():
                        mode = group.error_mode or self.error_mode
                        programs[signal].append(
                            Program(prefix + key, signal, group.context, mode, group.conditions)
                        )
                programs[signal].sort(key=lambda program: contexts.index(program.context))
        return programs

    def _groups(self, signal: str) -> dict[str, ConditionGroup]:
        key = f"{signal[:-1]}_conditions"
        groups = {
            f"{key}[{index}]": ConditionGroup([each]) if isinstance(each, str) else each
            for index, each in enumerate(getattr(self, key))
        }
        for context in CONTEXTS_OF[signal]:
            name = "log_record" if context == "log" else context
            if conditions := getattr(getattr(self, signal), name, None):
                groups[f"{signal}.{name}"] = ConditionGroup(conditions, context)  # type: ignore[arg-type]
        return groups


FACTORY = Factory(FilterSettings, "processor:Filter")
