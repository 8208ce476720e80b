"""Google's Agent Development Kit: Gemini requests and responses under `gcp.vertex.agent.*`."""

from .. import names
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction

_ON_TOOL_SPAN = {
    "gcp.vertex.agent.tool_call_args": names.TOOL_CALL_ARGUMENTS,
    "gcp.vertex.agent.tool_response": names.TOOL_CALL_RESULT,
}


def _read(extraction: Extraction) -> None:
    for key, target in _ON_TOOL_SPAN.items():
        # The span that merges parallel calls has no arguments of its own.
        if (payload := extraction.get(key)) != "N/A":
            extraction.offer(target, payload, key)


# The operation is left unset: `call_llm` repeats the counts of its child, which is the model call.
DIALECT = Dialect(
    "google_adk",
    ("gcp.vertex.agent.",),
    aliases={"gcp.vertex.agent.session_id": names.CONVERSATION_ID},
    request="gcp.vertex.agent.llm_request",
    response="gcp.vertex.agent.llm_response",
    read=_read,
    namespaces=("gcp.vertex.agent.",),
)
