"""Token counts and cost from the usage block of a provider's response."""

from collections.abc import Mapping
from typing import Any

from .. import names
from ..rules.coercion import as_count, coerce

# Anthropic and Bedrock count these beside the input tokens, not among them.
_CACHE_READ_BESIDE = ("cache_read_input_tokens", "cacheReadInputTokens")
_CACHE_WRITE_BESIDE = ("cache_creation_input_tokens", "cacheWriteInputTokens")
# Gemini counts these beside the output tokens.
_THOUGHTS = ("thoughts_token_count", "thoughtsTokenCount")
_CANDIDATES = ("candidates_token_count", "candidatesTokenCount")
_REASONING = (
    ("completion_tokens_details", "reasoning_tokens"),
    ("output_tokens_details", "reasoning_tokens"),
)
_REPORTED = (
    ("cost", None, names.PROVIDER_COST_USD),
    ("cost_details", "upstream_inference_cost", names.UPSTREAM_COST_USD),
    *((key, detail, names.REASONING_TOKENS) for key, detail in _REASONING),
)
_PATHS: dict[str, tuple[str | tuple[str, str], ...]] = {
    names.INPUT_TOKENS: (
        "prompt_tokens", "input_tokens", "inputTokens", "prompt_token_count", "promptTokenCount",
    ),
    names.OUTPUT_TOKENS: ("completion_tokens", "output_tokens", "outputTokens", *_CANDIDATES),
    names.CACHE_READ_TOKENS: (
        *_CACHE_READ_BESIDE, "cached_content_token_count", "cachedContentTokenCount",
        ("prompt_tokens_details", "cached_tokens"), ("input_tokens_details", "cached_tokens"),
        ("input_token_details", "cache_read"),
    ),
    names.CACHE_CREATION_TOKENS: (
        *_CACHE_WRITE_BESIDE, ("prompt_tokens_details", "cache_write_tokens"),
        ("input_tokens_details", "cache_write_tokens"), ("input_token_details", "cache_creation"),
    ),
    names.REASONING_TOKENS: (
        *_REASONING, *_THOUGHTS, ("output_tokens_details", "thinking_tokens"),
        ("output_token_details", "reasoning"),
    ),
}  # fmt: skip
_TARGET_OF = {
    (path, None) if isinstance(path, str) else path: target
    for target, paths in _PATHS.items()
    for path in paths
}


def provider_cost_attributes(usage: Mapping[str, Any] | None) -> dict[str, float | int]:
    """The cost and the reasoning tokens that a provider's usage block reports. Only finite numbers count."""
    attributes: dict[str, float | int] = {}
    if isinstance(usage, Mapping):
        for key, detail, target in _REPORTED:
            value = usage.get(key)
            if detail and value is not None:
                value = value.get(detail) if isinstance(value, Mapping) else None
            if (
                value is not None
                and not isinstance(value, str)
                and (number := coerce(target, value)) is not None
            ):
                attributes.setdefault(target, number)
    return attributes


def token_counts(usage: dict[str, Any]) -> dict[str, int]:
    """The counts by attribute name. Input includes cached tokens, and output includes reasoning."""
    counts: dict[str, int] = {}
    for key, value in usage.items():
        for detail, number in value.items() if type(value) is dict else ((None, value),):
            if (target := _TARGET_OF.get((key, detail))) and (count := as_count(number)) is not None:
                counts.setdefault(target, count)
    if names.INPUT_TOKENS in counts and uncached_input(usage) is not None:
        counts[names.INPUT_TOKENS] += sum(
            counts.get(key, 0) for key in (names.CACHE_READ_TOKENS, names.CACHE_CREATION_TOKENS)
        )
    if names.REASONING_TOKENS in counts and not usage.keys().isdisjoint(_THOUGHTS):
        counts[names.OUTPUT_TOKENS] = counts.get(names.OUTPUT_TOKENS, 0) + counts[names.REASONING_TOKENS]
    return counts


def uncached_input(usage: dict[str, Any]) -> int | None:
    """The block's input count, if it is of the kind that leaves the cache out."""
    if "prompt_tokens" in usage or usage.keys().isdisjoint(_CACHE_READ_BESIDE + _CACHE_WRITE_BESIDE):
        return None
    return as_count(usage.get("input_tokens", usage.get("inputTokens")))
