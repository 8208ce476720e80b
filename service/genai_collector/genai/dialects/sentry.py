"""Sentry's SDKs: `gen_ai.request.messages`, `gen_ai.response.text` and their neighbours."""

from .. import names
from ..extraction import api_payloads
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction
from ..extraction.messages import undumped
from ..vendors.fields import dig, objects

_TEXT, _CALLS = "gen_ai.response.text", "gen_ai.response.tool_calls"
_ALIASES = {
    "gen_ai.request.messages": names.INPUT_MESSAGES,
    "gen_ai.request.available_tools": names.TOOL_DEFINITIONS,
    "gen_ai.tool.input": names.TOOL_CALL_ARGUMENTS,
    "gen_ai.tool.output": names.TOOL_CALL_RESULT,
}


def _read(extraction: Extraction) -> None:
    text = extraction.get(_TEXT)
    # It is the answer, or a list of texts or of messages. Other JSON is what the model wrote.
    listed = undumped(text)
    answers = (
        api_payloads.read_response(listed).messages
        if dig((listed or [0])[0] if type(listed) is list else listed, "role")
        else []
    )
    if not answers:
        is_texts = type(listed) is list and all(type(each) is str for each in listed)
        answers = [
            {"role": "assistant", "content": listed if is_texts else text if type(text) is str else None}
        ]
    if calls := objects(extraction.json(_CALLS)):
        answers[0]["tool_calls"] = [{key: call[key] for key in call if key != "type"} for call in calls]
    extraction.offer(
        names.OUTPUT_MESSAGES,
        extraction.with_finish_reason(answers),
        *(key for key in (_TEXT, _CALLS) if key in extraction.keys),
    )


DIALECT = Dialect("sentry", (_TEXT, _CALLS, *_ALIASES), aliases=_ALIASES, read=_read)
