"""The prices bundled with genai-prices, read without its unbounded caches.

Its arithmetic takes longer than all else that is done to a span, so a call with only text tokens is priced by
`Rates`. A property test holds that equal to `genai_prices.calc_price`.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

from genai_prices.data_snapshot import find_provider_by_id, get_snapshot
from genai_prices.types import ModelInfo, ModelPrice, Provider, TieredPrices, Usage

from .call import ModelCall
from .rates import Rates

_PROVIDERS = get_snapshot().providers
# Names from the conventions that the catalogue does not know, or takes for another provider.
_ALIASES = {"x_ai": "x-ai", "gcp.gen_ai": "google", "azure.ai.openai": "azure", "azure.ai.inference": "azure"}
_SELF_HOSTED = ("ollama", "vllm", "lmstudio", "lm_studio", "llama.cpp", "llamacpp", "llama_cpp", "local")
_USAGE_KEYS = (
    "input_tokens",
    "output_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "output_reasoning_tokens",
)
_BEDROCK_ID = re.compile(r"([a-z]+\.)?(anthropic|amazon|meta|mistral|cohere|deepseek)\.[a-z]")
_KEYS = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "output_reasoning_mtok")
# Around a model's own name: a path, a region or a maker; a date, a version or a release channel.
_DECORATION = re.compile(
    r"^.*/|^(?:[a-z-]+\.(?=[a-z]))+|(?<!^ft):[^:]*:.*"
    r"|(?:[-@](?:\d{8}|\d{4}-\d\d-\d\d|\d\d-\d\d(?:\d\d)?|\d{3,4}|v\d(?::\d+)?|latest|preview|exp|beta))+(?=:|\Z)"
)


def look_up(provider_name: str, name: str) -> Callable[[ModelCall], float | None] | None:
    """What prices the calls to a model, or None if the model is not known."""
    for provider, model_name in _candidates(provider_name, name):
        model = provider.find_model(model_name, all_providers=_PROVIDERS)
        if model and _is_really(model, model_name):
            return _Schedule(provider, model).cost
    return None


def _candidates(provider_name: str, name: str) -> Iterator[tuple[Provider, str]]:
    maker, _, bare_name = name.rpartition("/")
    if provider := _provider(provider_name):
        yield provider, name
        yield provider, bare_name
    elif not any(runtime in f"{provider_name} {maker}" for runtime in _SELF_HOSTED):
        # A gateway or a framework gave its own name, so the model's name has to say who serves it.
        prefix, _, rest = name.partition("/")
        if rest and (provider := _provider(prefix)):
            yield provider, rest
        if _BEDROCK_ID.match(name) and (provider := _provider("aws")):
            yield provider, name
        for provider in _PROVIDERS:
            if provider.model_match and provider.model_match.is_match(name):
                yield provider, name


def _provider(name: str) -> Provider | None:
    return find_provider_by_id(_PROVIDERS, _ALIASES.get(name, name)) if name else None


def _is_really(model: ModelInfo, name: str) -> bool:
    """The catalogue matches prefixes, which would give `claude-sonnet-4-9` the price of `claude-sonnet-4`."""
    if not model.is_match(f"{name}-unknown"):
        return True
    return _stem(name) in map(_stem, (model.id, *_literals(model.match)))


def _stem(name: str) -> str:
    return _DECORATION.sub("", name.lower()).replace(".", "-").strip("-:")


def _literals(clause: Any) -> Iterator[str]:
    for member in vars(clause).values():
        if isinstance(member, str):
            yield member
        else:
            for inner in member:
                yield from _literals(inner)


class _Schedule:
    def __init__(self, provider: Provider, model: ModelInfo) -> None:
        self._provider, self._model = provider, model
        prices = model.prices
        every = [prices] if isinstance(prices, ModelPrice) else [dated.prices for dated in prices]
        self._by_size = {id(price): _rates_by_size(price) for price in every}
        self._only = self._by_size[id(every[0])] if len(every) == 1 else None

    def cost(self, call: ModelCall) -> float | None:
        time = call.start or call.end
        starts, by_size = self._only or self._by_size[id(self._model.get_prices(_moment(time)))]
        if not (rates := by_size[bisect_left(starts, call.tokens.input)]):
            return None
        if not call.special_counts and not call.service_tier:
            return rates.cost(call.tokens)
        context = self._context(call.service_tier) if call.service_tier else {}
        if context is None:
            return None
        counts: dict[str, Any] = dict(zip(_USAGE_KEYS, call.tokens, strict=True)) | call.special_counts
        try:
            price = self._model.calc_price(
                Usage(**counts), self._provider, genai_request_timestamp=_moment(time), price_context=context
            )
        except ValueError:  # Parts that overlap by an unknown amount, or exceed their whole.
            return None
        return float(price.total_price)

    def _context(self, tier: str) -> Any:
        """None if the catalogue does not have the model's prices in this tier."""
        is_own = any(model is self._model for model in self._provider.models)
        variants = self._model.price_variants if is_own else None
        return next(
            (variant.when for variant in variants or () if list(variant.when.values()) == [tier]), None
        )


def _moment(time: int) -> datetime:
    return datetime.fromtimestamp(time // 10**9, UTC) if time else datetime.now(UTC)


def _rates_by_size(price: ModelPrice) -> tuple[list[int], list[Rates | None]]:
    """The input sizes above which prices change, and the rates up to each and beyond the last."""
    units = [getattr(price, key) for key in (*_KEYS, "requests_kcount")]
    if all(unit is None for unit in units) and any(vars(price).values()):
        return [], [None]  # Priced by the hour or the page.
    starts = sorted({tier.start for unit in units if isinstance(unit, TieredPrices) for tier in unit.tiers})
    rates: list[Rates | None] = []
    for above in (-1, *starts):
        *per_token, per_thousand_requests = (_unit_price(unit, above) for unit in units)
        rates.append(Rates.per_million(*[*per_token, (per_thousand_requests or 0) * 1000]))
    return starts, rates


def _unit_price(unit: Any, above: int) -> float | None:
    if isinstance(unit, TieredPrices):
        unit = [unit.base, *(tier.price for tier in unit.tiers if tier.start <= above)][-1]
    return None if unit is None else float(unit)
