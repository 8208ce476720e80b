"""Prices model calls, and counts their tokens, cost and duration.

`call` reads one span or log record, `ledger` says how much of it is news, and `prices` what it cost.
"""

from .processor import Usage

__all__ = ["Usage"]
