"""Spring AI: `spring.ai.tool.*`, and log records that list a call's texts with no roles."""

from .. import names
from ..extraction import observations
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction
from ..extraction.source import Source
from ..vendors import providers
from ..vendors.fields import Fields

_PROMPT, _COMPLETION = "Chat Model Prompt Content:\n", "Chat Model Completion:\n"
_SCHEMA = "spring.ai.tool.definition.schema"
_ALIASES = {
    "spring.ai.tool.definition.name": names.TOOL_NAME,
    "spring.ai.tool.definition.description": names.TOOL_DESCRIPTION,
    "spring.ai.tool.type": names.TOOL_TYPE,
    "spring.ai.tool.call.id": names.TOOL_CALL_ID,
    "spring.ai.tool.call.arguments": names.TOOL_CALL_ARGUMENTS,
    "spring.ai.tool.call.result": names.TOOL_CALL_RESULT,
    "spring.ai.chat.client.conversation.id": names.CONVERSATION_ID,
}


def _read(extraction: Extraction) -> None:
    body = extraction.source.body
    if type(body) is str and body.startswith(_PROMPT):
        extraction.offer(names.INPUT_MESSAGES, _with_roles(_texts(body.removeprefix(_PROMPT))))
    elif type(body) is str and body.startswith(_COMPLETION):
        answers = [
            {"role": "assistant", "content": text} for text in _texts(body.removeprefix(_COMPLETION)) if text
        ]
        extraction.offer(names.OUTPUT_MESSAGES, answers)
    elif _SCHEMA in extraction.keys:
        observations.offer_definition(extraction, _SCHEMA)


def _texts(listed: str) -> list[str]:
    """The list looks like JSON, but nothing in it is escaped."""
    return listed[2:-2].split('", "') if listed.startswith('["') and listed.endswith('"]') else []


def _with_roles(texts: list[str]) -> list[Fields]:
    """Turns alternate, and the last is not the assistant's. One left over at the start is the system's."""
    roles = ["assistant" if (len(texts) - index) % 2 == 0 else "user" for index in range(len(texts))]
    if roles[:1] == ["assistant"]:
        roles[0] = "system"
    # A tool's result is listed as an empty text.
    return [{"role": role, "content": text} for role, text in zip(roles, texts, strict=True) if text]


def _counts_cache_beside(span: Source) -> bool:
    return providers.conventional(span.get("gen_ai.system")) in ("anthropic", "aws.bedrock")


DIALECT = Dialect(
    "spring_ai",
    ("spring.ai.",),
    aliases=_ALIASES,
    read=_read,
    scopes=("org.springframework",),
    log_markers=("Chat Model ",),
    counts_cache_beside=_counts_cache_beside,
    namespaces=("spring.ai.",),
)
