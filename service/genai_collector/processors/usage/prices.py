"""What a call cost, by the user's own table or else by the catalogue."""

import logging
import re
from collections.abc import Callable
from functools import lru_cache
from importlib.util import find_spec

from . import PriceSettings
from .call import ModelCall
from .rates import Rates, undated

log = logging.getLogger(__name__)

# Prices the calls to one model.
type Schedule = Callable[[ModelCall], float | None]
_CLOSED_WEIGHTS = re.compile(r"(\w+/)?(gpt-(?!oss)|chatgpt|o\d|text-embedding-(3|ada)|claude|gemini|grok)")


class Prices:
    def __init__(self, own: dict[str, PriceSettings], name: str) -> None:
        self._own = {
            model.lower(): Rates.per_million(price.input, price.output, price.cache_read, price.cache_write)
            for model, price in own.items()
        }
        self._look_up: Callable[[str, str], Schedule | None] | None = None
        if find_spec("genai_prices"):
            from .catalogue import look_up

            self._look_up = look_up
        else:
            log.warning(
                "%s counts tokens, but prices only the models under its `prices` setting. "
                "For the providers' prices: pip install '.[cost]' in a checkout",
                name,
            )
        self._schedule = lru_cache(maxsize=4096)(self._find)

    def cost(self, call: ModelCall) -> float | None:
        """The cost that the call reports comes first. None if it has none and cannot be priced rightly."""
        if call.cost is not None:
            return call.cost
        schedule = self._schedule(
            call.provider, call.may_be_another_server, call.response_model, call.request_model
        )
        return schedule(call) if schedule and call.has_counts else None

    def _find(self, provider: str, may_be_another_server: bool, *models: str) -> Schedule | None:
        provider = provider.lower()
        spellings = [name for model in models if model for name in (model.lower(), undated(model.lower()))]
        for name in spellings:
            if rates := self._own.get(f"{provider}/{name}") or self._own.get(name):
                return lambda call: rates.cost(call.tokens)
        if may_be_another_server:
            # A gateway may pass on a model that only its maker serves. One with open weights could be anyone's.
            provider, spellings = "", [name for name in spellings if _CLOSED_WEIGHTS.match(name)]
        if self._look_up:
            for name in dict.fromkeys(spellings):
                if schedule := self._look_up(provider, name):
                    return schedule
        return None
