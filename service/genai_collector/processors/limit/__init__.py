"""`limit`: bounds the size of attributes and spans, and leaves valid JSON of the same shape.

`processor` shares a span's budget among its values, and `fitter` fits one of them: `media` goes first, then
`conversation` or `shrink` shortens the rest.
"""

from ...component.factory import SPANS_AND_LOGS, Factory
from ...config.settings import Bytes, ComponentSettings


class LimitSettings(ComponentSettings, frozen=True):
    max_attribute_bytes: Bytes | None = None
    max_span_bytes: Bytes | None = None


FACTORY = Factory(LimitSettings, "processor:Limit", SPANS_AND_LOGS, bounds_content=True)
