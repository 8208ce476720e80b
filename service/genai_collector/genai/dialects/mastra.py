"""Mastra: a span for each layer of a call. The one with the standard keys has no answer and no media."""

from ..extraction import api_payloads, observations
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction
from ..vendors.fields import dig

_KIND = "mastra.span.type"
# The provider's own prompt is whole only on the spans of processors. One of them is enough.
_PROMPT_PROCESSOR = "Provider History Compat"


def _read(extraction: Extraction) -> None:
    kind = extraction.get(_KIND)
    input_key, output_key = f"mastra.{kind}.input", f"mastra.{kind}.output"
    if kind == "processor_run":
        if (
            extraction.source.name.endswith(_PROMPT_PROCESSOR)
            and type(prompt := dig(extraction.dump(input_key), "prompt")) is list
        ):
            api_payloads.offer_input(extraction, prompt)
    elif kind in ("model_step", "model_generation", "agent_run"):
        api_payloads.offer_input_at(extraction, input_key)
        api_payloads.offer_output(extraction, extraction.dump(output_key))
    elif kind in ("tool_call", "mcp_tool_call"):
        observations.offer_tool_call(extraction, input_key, output_key)


DIALECT = Dialect(
    "mastra",
    (_KIND,),
    read=_read,
    namespaces=("mastra.",),
    input_copies=("mastra.*.input",),
)
