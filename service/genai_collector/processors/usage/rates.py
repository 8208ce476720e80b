"""The price of each kind of token."""

import re
from typing import NamedTuple, Self

from .call import Tokens

_DATE = re.compile(r"[-@](?:20\d{6}|20\d\d-\d\d-\d\d)\Z")


class Rates(NamedTuple):
    """US dollars per million tokens, and per million requests."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    reasoning: float
    request: float

    @classmethod
    def per_million(
        cls,
        input: float | None,
        output: float | None,
        cache_read: float | None = None,
        cache_write: float | None = None,
        reasoning: float | None = None,
        request: float | None = None,
    ) -> Self:
        """A kind with no price of its own costs what other input or output does."""
        input, output = input or 0, output or 0
        return cls(
            input,
            output,
            input if cache_read is None else cache_read,
            input if cache_write is None else cache_write,
            output if reasoning is None else reasoning,
            request or 0,
        )

    def cost(self, tokens: Tokens) -> float:
        input, output, cache_read, cache_creation, reasoning = tokens
        return (
            (input - cache_read - cache_creation) * self.input
            + cache_read * self.cache_read
            + cache_creation * self.cache_write
            + (output - reasoning) * self.output
            + reasoning * self.reasoning
            + self.request
        ) / 1e6


def undated(model: str) -> str:
    """`gpt-4o` for `gpt-4o-2024-08-06`."""
    return _DATE.sub("", model)
