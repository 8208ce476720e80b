"""The policies, as a config has them. Each has its settings under a key that is named as its type."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec

from ...config.settings import Count, Ignored, Settings

if TYPE_CHECKING:
    from ...ottl.datatypes import Pattern
    from ...ottl.program import Program


class Latency(Settings, frozen=True):
    threshold_ms: int = 0
    upper_threshold_ms: int = 0


class NumericAttribute(Settings, frozen=True):
    key: str
    # Zero means no bound, as in the Go Collector.
    min_value: int = 0
    max_value: int = 0
    invert_match: bool = False

    def __post_init__(self) -> None:
        if not (self.min_value or self.max_value):
            raise ValueError("set min_value, max_value or both")


class StringAttribute(Settings, frozen=True):
    key: str
    values: list[str]
    enabled_regex_matching: bool = False
    invert_match: bool = False
    cache_max_size: Annotated[Any, Ignored("recent matches are remembered")] = None

    def __post_init__(self) -> None:
        if self.enabled_regex_matching:
            self.patterns()

    def patterns(self) -> list[Pattern]:
        from ...ottl.datatypes import Pattern
        from ...ottl.errors import EvaluationError

        try:
            return list(map(Pattern, self.values))
        except EvaluationError as error:
            raise ValueError(f"values: {error}") from None


class BooleanAttribute(Settings, frozen=True):
    key: str
    value: bool = False
    invert_match: bool = False


class Probabilistic(Settings, frozen=True):
    sampling_percentage: float
    hash_salt: str = ""

    def __post_init__(self) -> None:
        if not 0 <= self.sampling_percentage <= 100:
            raise ValueError("sampling_percentage must be from 0 to 100")


class StatusCode(Settings, frozen=True):
    status_codes: list[Literal["OK", "ERROR", "UNSET"]]

    def __post_init__(self) -> None:
        if not self.status_codes:
            raise ValueError("status_codes: name at least one")


class RateLimiting(Settings, frozen=True):
    spans_per_second: int
    burst_capacity: int = 0


class BytesLimiting(Settings, frozen=True):
    bytes_per_second: int
    burst_capacity: int = 0


class SpanCount(Settings, frozen=True):
    min_spans: int = 0
    max_spans: int = 0


class TraceState(Settings, frozen=True):
    key: str
    values: list[str]


class OttlCondition(Settings, frozen=True):
    error_mode: Literal["ignore", "silent", "propagate"] = "silent"
    span: list[str] = []
    spanevent: list[str] = []

    def __post_init__(self) -> None:
        if not self.programs():
            raise ValueError("give a condition under span or spanevent")

    def programs(self) -> list[Program]:
        from ...ottl.program import Program  # Its parser is large, and most policies do without.

        # A condition that fails does not hold. Refusing the request, as `filter` does, would lose the trace.
        mode: Literal["ignore", "silent"] = "silent" if self.error_mode == "silent" else "ignore"
        conditions = {"span": self.span, "spanevent": self.spanevent}
        return [
            Program(context, "traces", context, mode, each) for context, each in conditions.items() if each
        ]


class Cost(Settings, frozen=True):
    min_usd: float


class Tokens(Settings, frozen=True):
    min_tokens: Count


class FinishReason(Settings, frozen=True):
    values: list[str]


class And(Settings, frozen=True):
    and_sub_policy: list[Policy]


class Not(Settings, frozen=True):
    not_sub_policy: Policy


class Drop(Settings, frozen=True):
    drop_sub_policy: list[Policy]


class RateAllocation(Settings, frozen=True):
    policy: str
    percent: int = 0


class Composite(Settings, frozen=True):
    max_total_spans_per_second: int
    composite_sub_policy: list[Policy]
    rate_allocation: list[RateAllocation] = []
    policy_order: Annotated[Any, Ignored("the order is that of composite_sub_policy")] = None


PolicyType = Literal[
    "always_sample", "latency", "numeric_attribute", "string_attribute", "boolean_attribute", "probabilistic",
    "status_code", "rate_limiting", "bytes_limiting", "span_count", "trace_state", "trace_flags",
    "ottl_condition", "and", "not", "drop", "composite",
    "cost", "tokens", "finish_reason", "failed_tool", "genai",
]  # fmt: skip


class Policy(Settings, frozen=True):
    type: PolicyType
    name: str = ""
    latency: Latency | None = None
    numeric_attribute: NumericAttribute | None = None
    string_attribute: StringAttribute | None = None
    boolean_attribute: BooleanAttribute | None = None
    probabilistic: Probabilistic | None = None
    status_code: StatusCode | None = None
    rate_limiting: RateLimiting | None = None
    bytes_limiting: BytesLimiting | None = None
    span_count: SpanCount | None = None
    trace_state: TraceState | None = None
    ottl_condition: OttlCondition | None = None
    and_: And | None = msgspec.field(default=None, name="and")
    not_: Not | None = msgspec.field(default=None, name="not")
    drop: Drop | None = None
    composite: Composite | None = None
    cost: Cost | None = None
    tokens: Tokens | None = None
    finish_reason: FinishReason | None = None

    def __post_init__(self) -> None:
        if self.type in self.__struct_encode_fields__ and not self.settings:
            raise ValueError(f"a policy of this type needs its settings under `{self.type}`")
        if self.type in ("and", "drop", "composite") and not self.members:
            raise ValueError(f"{self.type}: name at least one policy")
        if any(member.type == "drop" for member in self.members):
            raise ValueError("a drop policy cannot be part of another")

    @property
    def settings(self) -> Any:
        return getattr(self, f"{self.type}_", None) or getattr(self, self.type, None)

    @property
    def members(self) -> list[Policy]:
        members = getattr(self.settings, f"{self.type}_sub_policy", [])
        return members if isinstance(members, list) else [members]
