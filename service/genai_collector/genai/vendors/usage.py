"""Token counts and cost from the usage block of a provider's response."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .. import names
from ..rules.coercion import as_count, coerce
from .counts import TOTAL, meaning_of
from .fields import objects

# Anthropic and Bedrock count these beside the input tokens, not among them.
_CACHE_BESIDE = (
    "cache_read_input_tokens",
    "cacheReadInputTokens",
    "cache_creation_input_tokens",
    "cacheWriteInputTokens",
)
# Gemini counts these beside the output and the input tokens.
_THOUGHTS = ("thoughts_token_count", "thoughtsTokenCount", "thoughtsTokens", "total_thought_tokens")
_TOOL_RESULTS = ("tool_use_prompt_token_count", "toolUsePromptTokenCount")
_REASONING = (
    ("completion_tokens_details", "reasoning_tokens"),
    ("output_tokens_details", "reasoning_tokens"),
)
_REPORTED = (
    ("cost", None, names.PROVIDER_COST_USD),
    ("cost_details", "upstream_inference_cost", names.UPSTREAM_COST_USD),
    *((key, detail, names.REASONING_TOKENS) for key, detail in _REASONING),
)
# Of the other counts, a zero says nothing.
_ALWAYS_KEPT = (
    names.INPUT_TOKENS,
    names.OUTPUT_TOKENS,
    names.CACHE_READ_TOKENS,
    names.CACHE_CREATION_TOKENS,
    names.REASONING_TOKENS,
)


def provider_cost_attributes(usage: Mapping[str, Any] | None) -> dict[str, float | int]:
    """The cost and the reasoning tokens that a provider's usage block reports. Only finite numbers count."""
    attributes: dict[str, float | int] = {}
    if type(usage) is dict or isinstance(usage, Mapping):
        for key, detail, target in _REPORTED:
            if (value := usage.get(key)) is None:
                continue
            if detail:
                value = value.get(detail) if type(value) is dict or isinstance(value, Mapping) else None
            if not isinstance(value, str) and (number := coerce(target, value)) is not None:
                attributes.setdefault(target, number)
    return attributes


class Counts(NamedTuple):
    # By attribute. Input includes cached tokens, and output includes reasoning.
    inclusive: dict[str, int]
    # As the block has them.
    reported: dict[str, int]


def token_counts(usage: dict[str, Any]) -> Counts:
    reported: dict[str, int] = {}
    _read_counts(usage, "", reported)
    total = reported.pop(TOTAL, None)
    if total is None and "input" in usage and "output" in usage:
        total = _sum_of_buckets(usage, "")
    inclusive = reported | corrections(
        reported.get,
        total,
        cache_is_beside=total is None
        and "prompt_tokens" not in usage
        and not usage.keys().isdisjoint(_CACHE_BESIDE),
        reasoning_is_beside=total is None and not usage.keys().isdisjoint(_THOUGHTS),
    )
    if "input" in usage and "output" in usage and total == _sum_of_buckets(usage, ""):
        inclusive[names.OUTPUT_TOKENS] = _sum_of_buckets(usage, "output")
        inclusive[names.INPUT_TOKENS] = (total or 0) - inclusive[names.OUTPUT_TOKENS]
    if tool_results := sum([as_count(usage[key]) or 0 for key in _TOOL_RESULTS if key in usage]):
        inclusive[names.INPUT_TOKENS] = reported.get(names.INPUT_TOKENS, 0) + tool_results
        inclusive[names.OUTPUT_TOKENS] = reported.get(names.OUTPUT_TOKENS, 0) + reported.get(
            names.REASONING_TOKENS, 0
        )
    return Counts({key: count for key, count in inclusive.items() if count or key in _ALWAYS_KEPT}, reported)


def _sum_of_buckets(usage: dict[str, Any], prefix: str) -> int:
    """Langfuse puts each token in one bucket, such as `input` or `input_audio`."""
    return sum(
        as_count(count) or 0 for key, count in usage.items() if key != "total" and key.startswith(prefix)
    )


def _read_counts(usage: dict[str, Any], path: str, reported: dict[str, int]) -> None:
    """Of two names for one count, the first that is not zero counts."""
    for key, value in usage.items():
        if type(value) is dict:
            if len(path) < 100:
                _read_counts(value, f"{path}{key}.", reported)
        elif type(value) is list:  # Gemini's counts by modality, and Bedrock's cache writes by lifetime.
            for entry in objects(value):
                kind = entry.get("modality") or f"write.{entry.get('ttl')}"
                number = entry.get("token_count") or entry.get("tokenCount") or entry.get("inputTokens")
                _read_counts({str(kind): as_count(number)}, f"{key}.", reported)
        elif (
            value is not None
            and (target := meaning_of(path + key))
            and (count := as_count(value)) is not None
        ):
            reported[target] = reported.get(target) or count


def corrections(
    count_of: Callable[[str], int | None],
    total: int | None,
    cache_is_beside: bool,
    reasoning_is_beside: bool = False,
) -> dict[str, int]:
    """The input and output counts that leave out their parts, with those added.

    That is known of the emitter, or shown by the total, or by a part that is larger than its whole.
    """
    input, output = count_of(names.INPUT_TOKENS), count_of(names.OUTPUT_TOKENS)
    cached = (count_of(names.CACHE_READ_TOKENS) or 0) + (count_of(names.CACHE_CREATION_TOKENS) or 0)
    reasoning = count_of(names.REASONING_TOKENS) or 0
    missing = (total or 0) - (input or 0) - (output or 0)
    corrected = {}
    if (
        cached
        and input is not None
        and (cache_is_beside or cached > input or missing in (cached, cached + reasoning))
    ):
        corrected[names.INPUT_TOKENS] = input + cached
        missing -= cached
    if reasoning and (
        reasoning_is_beside or missing == reasoning or (output is not None and reasoning > output)
    ):
        corrected[names.OUTPUT_TOKENS] = (output or 0) + reasoning
    return corrected
