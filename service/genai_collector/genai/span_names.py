"""The default names of GenAI spans."""

from collections.abc import Callable

from . import names


def chat_span_name(provider: str) -> str:
    return f"chat {provider}"


def execute_tool_span_name(tool: str) -> str:
    return f"execute_tool {tool}"


def invoke_agent_span_name(agent: str) -> str:
    return f"invoke_agent {agent}"


# An operation -> the attribute that its spans are named for, and the builder of the name.
BY_OPERATION: dict[str, tuple[str, Callable[[str], str]]] = {
    "chat": (names.PROVIDER_NAME, chat_span_name),
    "execute_tool": (names.TOOL_NAME, execute_tool_span_name),
    "invoke_agent": (names.AGENT_NAME, invoke_agent_span_name),
}
