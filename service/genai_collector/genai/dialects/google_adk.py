"""Google's Agent Development Kit: Gemini requests and responses under `gcp.vertex.agent.*`."""

from .. import names
from . import dumps
from .reading import Dialect, Reading

_REQUEST = "gcp.vertex.agent.llm_request"
_RESPONSE = "gcp.vertex.agent.llm_response"
_SESSION = "gcp.vertex.agent.session_id"
_ON_TOOL_SPAN = {
    "gcp.vertex.agent.tool_call_args": names.TOOL_CALL_ARGUMENTS,
    "gcp.vertex.agent.tool_response": names.TOOL_CALL_RESULT,
}


def _read(reading: Reading) -> None:
    # The operation is left unset: `call_llm` repeats the counts of its child, which is the model call.
    if reading.lacks(names.INPUT_MESSAGES):
        dumps.offer_request(reading, reading.json(_REQUEST))
    response = dumps.read_response(reading.json(_RESPONSE))
    dumps.offer_response(reading, response)
    reading.offer_usage(response.usage)
    for key, target in _ON_TOOL_SPAN.items():
        # The span that merges parallel calls has no arguments of its own.
        if (payload := reading.get(key)) != "N/A":
            reading.offer(target, payload, key)


DIALECT = Dialect(
    "google_adk",
    lambda keys: keys.any_of(_REQUEST, _RESPONSE, _SESSION, *_ON_TOOL_SPAN),
    {_SESSION: names.CONVERSATION_ID},
    _read,
)
