"""OpenRouter's broadcast: objects in `gen_ai.prompt` and `gen_ai.completion`, and what it charged."""

from .. import names
from ..extraction import observations
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction
from ..vendors.fields import dig


def _read(extraction: Extraction) -> None:
    observations.offer(
        extraction, extraction.value(names.OPERATION_NAME) or "chat", "gen_ai.prompt", "gen_ai.completion"
    )
    extraction.offer(names.TOOL_DEFINITIONS, dig(extraction.dump("gen_ai.completion"), "tools"))


DIALECT = Dialect(
    "openrouter",
    ("gen_ai.",),
    lambda keys: keys.any_under("openrouter.", "trace.metadata.openrouter."),
    {"gen_ai.usage.total_cost": names.PROVIDER_COST_USD},
    _read,
    scopes=("openrouter",),
)
