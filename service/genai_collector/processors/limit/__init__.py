"""Bounds the size of attributes and spans, and leaves valid JSON of the same shape.

`processor` shares a span's budget among its values, and `value` fits one of them: `media` goes first, then
`conversation` or `shrink` shortens the rest.
"""

from .processor import Limit

__all__ = ["Limit"]
