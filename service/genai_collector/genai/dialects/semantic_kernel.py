"""Semantic Kernel, which has a call's cache and reasoning counts only in a line of its log."""

from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction
from ..extraction.messages import undumped

_USAGE = "OpenAI usage: "


def _read(extraction: Extraction) -> None:
    if type(body := extraction.source.body) is str and body.startswith(_USAGE):
        extraction.offer_usage(undumped(body.removeprefix(_USAGE)))


DIALECT = Dialect(
    "semantic_kernel", read=_read, scopes=("semantic_kernel.connectors",), log_markers=(_USAGE,)
)
