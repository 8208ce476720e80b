"""MLflow: `mlflow.*`, where every value is JSON."""

from .. import names
from ..extraction import observations
from ..extraction.dialect import Dialect
from ..extraction.extraction import Extraction

_KIND = "mlflow.spanType"
_OPERATIONS = {
    "CHAT_MODEL": "chat",
    "LLM": "chat",
    "EMBEDDING": "embeddings",
    "TOOL": "execute_tool",
    "AGENT": "invoke_agent",
    "RETRIEVER": "retrieval",
}


def _read(extraction: Extraction) -> None:
    operation = _OPERATIONS.get(str(extraction.dump(_KIND)))
    if operation in ("chat", "embeddings"):
        extraction.offer(names.REQUEST_MODEL, extraction.dump("mlflow.llm.model"))
        extraction.offer_provider(extraction.dump("mlflow.llm.provider"))
    observations.offer(extraction, operation, "mlflow.spanInputs", "mlflow.spanOutputs")
    if operation in ("chat", "embeddings"):
        extraction.offer(names.TOOL_DEFINITIONS, extraction.json("mlflow.chat.tools"))
        extraction.offer_usage(extraction.json("mlflow.chat.tokenUsage"))


DIALECT = Dialect(
    "mlflow",
    (_KIND,),
    read=_read,
    namespaces=("mlflow.",),
    input_copies=("mlflow.spanInputs",),
    tool_copies=("mlflow.chat.tools",),
)
