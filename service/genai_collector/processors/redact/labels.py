"""What the drop mode knows to be structure: an attribute by its key and its form, and a name word by word."""

import re
from collections.abc import Collection
from typing import Any, Literal

from ...genai import names
from ...util.caching import BoundedCache

DROPPED = "[REDACTED]"

# A label is one word, and a title a few. Of `other`, only a number stays, and of a payload not even that.
# An `unnamed` attribute has text in its key.
Role = Literal["label", "title", "url", "messages", "other", "payload", "unnamed"]

_KEY = re.compile(r"[\w.:/@\[\]-]{1,200}", re.ASCII)
_KEY_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# These three are for a key's words in lower case, with spaces between them.
_LABEL_KEY = re.compile(
    r"""(?:^|\ )(?:ids?|uu?id|type|kind|role|model|provider|version|status|tier|effort|fingerprint|time|timestamp
        |tokens|method|route|scheme|protocol|transport|environment|region|zone|arch|language|level|formats?|outcome
        |namespace|operation|stream|streaming|escaped|port|platform|pid
        |(?:status|error|exit)\ code|(?:finish|stop|termination|close)\ reasons?
        |(?:gen\ ai|llm|db|rpc|messaging)\ system
        |(?:server|client|peer|local)\ address|(?:http|target)\ host|code\ (?:function|filepath|file\ path)|sql\ table
        |(?:model|operation|provider|function|event|class|host|peer|sdk|distro|runtime|executable|system|protocol|db
            |collection|destination|environment|container|image|pod|node|namespace|cluster|deployment|daemonset
            |statefulset|replicaset|job|cronjob|faas|os|thread|logger|scope|library|project)\ name)\Z
      | ^genai\ collector\ """,
    re.VERBOSE,
)
_TITLE_KEY = re.compile(r"(?:^| )(?:(?:agent|tool|tool call|workflow|service) name|rpc service)\Z")
_COUNT_KEY = re.compile(r"(?:^| )(?:tokens?|count|size|length|bytes|duration|ms|cost|usd|index)(?: |\Z)")
_URL_KEYS = ("url.full", "url.path", "url.template", "http.url", "http.target")
# Under such a part of a key are a tool's or a user's own values, flattened.
_PAYLOAD_KEY = re.compile(
    r"(?:^|[._:])(?:arguments|args|kwargs|params?|parameters?|result|variables|body|header|query)(?:[.:]|\Z)"
    r"|(?:^|[.:])(?:inputs?|outputs?|value)(?:[.:](?!(?:mime_)?type\Z)|\Z)"
)

_TOKEN = re.compile(r"""[\w.:/@+=|{}<>*$#,()^"\[\]-]{0,200}""", re.ASCII)
_TITLE = re.compile(r"(?=.{1,64}\Z)[\w./:@()-]+(?: [\w./:@()-]+){0,3}")
_IDENTIFIER = re.compile(r"(?:[A-Za-z_/][\w.:/()<>{}*-]{0,99})?", re.ASCII)
_ROUTE = re.compile(r"/[\w./:{}<>*\[\]-]{0,200}", re.ASCII)
_ID = re.compile(r"v?\d[\d.]{0,19}|v\d(?:alpha|beta)\d?|[0-9a-f]{8}(?:-?[0-9a-f]{4}){2,14}|\{\w+\}|:\w+")
_MODEL = re.compile(
    r"(?:[\w.-]+[/.])?(?:gpt-|o\d|claude-|gemini-|llama|mistral|deepseek|qwen|text-embedding)[\w.:@-]*"
)
_URL = re.compile(r"(?:([a-z][a-z0-9+.-]*://)(?:[^/?#]*@)?([\w.:\[\]-]*)(?=[/?#]|\Z))?([^?#]*)", re.ASCII)
_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "CONNECT", "TRACE", "HTTP"})
# The words of which libraries make the names of their spans and the paths of their APIs.
_WORDS = """
    a agent agent_step agents ai anthropic api async attempt auth batch begin body cache call chain chat check chunk
    client close commit completion completions connect consume content context converse create create_agent data
    database db delete deployments documents embedding embeddings end error event exception execute execute_task
    execute_tool fetch find first flow for from function gemini generate generate_content generation get graph grpc
    guardrail handle handler handoff health healthz http index insert invoke invoke_agent invoke_workflow job list
    llm load log loop memory message messages metrics middleware model model_generation models node of openai parse
    ping pipeline poll process processor prompt publish query queue read ready readyz receive redis render request
    rerank response responses result retrieval retrieve retriever retry rollback router run running save search
    select send server session set span spring_ai sql start step stream streaming task test text_completion to token
    tool tools trace turn update upsert user users validate vector with workflow write
"""
_VOCABULARY = frozenset(_WORDS.split())


def _role_of(key: str) -> Role:
    if not _KEY.fullmatch(key):
        return "unnamed"
    if key in names.MESSAGE_ATTRIBUTES:
        return "messages"
    if key in _URL_KEYS:
        return "url"
    words = " ".join(_KEY_WORD.findall(key)).lower()
    if _PAYLOAD_KEY.search(key):
        return "other" if _COUNT_KEY.search(words) or key.startswith("gen_ai.usage.") else "payload"
    return "title" if _TITLE_KEY.search(words) else "label" if _LABEL_KEY.search(words) else "other"


ROLES = BoundedCache(_role_of, str.__sizeof__, 2 << 20)


def is_token(text: str) -> bool:
    return _TOKEN.fullmatch(text) is not None


def is_identifier(text: str) -> bool:
    return _IDENTIFIER.fullmatch(text) is not None


def fits(role: Role, value: Any) -> bool:
    """Whether a value has the form that its key promises. An id that holds a sentence is not an id."""
    return all(
        type(each) in (int, float, bool)
        or (
            type(each) is str and (is_token(each) or (role == "title" and _TITLE.fullmatch(each) is not None))
        )
        for each in (value if type(value) is list else [value])
    )


def _is_known(word: str, known: Collection[str]) -> bool:
    is_plain = word in known or word in _METHODS or word.lower() in _VOCABULARY
    return is_plain or bool(_ID.fullmatch(word) or _MODEL.fullmatch(word))


def name_without_content(name: str, labels: Collection[str]) -> str:
    """A name of several words stays up to the first that is neither a library's word nor one of `labels`."""
    known = {word for label in labels for word in label.split()}
    kept: list[str] = []
    words = name.split(" ", 12)
    for word in words:
        follows_a_method = len(kept) == 1 and kept[0] in _METHODS
        if (
            follows_a_method
            and _ROUTE.fullmatch(route := word.partition("?")[0])
            and (len(words) == 2 or route in known)
        ):
            kept.append(route)
        elif _is_known(word, known) or (
            kept and words[0] in ("SELECT", "INSERT", "UPDATE") and len(words) == 2 and is_identifier(word)
        ):
            kept.append(word)
        else:
            return " ".join([*kept, DROPPED])
    return " ".join(kept)


def url_without_content(url: str, routes: Collection[str]) -> str:
    """The scheme, the host, and those steps of the path that are a route's, an API's or an id."""
    found = _URL.match(url)
    scheme, host, path = found.groups("") if found else ("", "", "")
    known = {
        step for route in routes for step in re.split(r"[/ ]", route) if "/" in route and route.count(" ") < 2
    }
    steps = [step if not step or _is_known(step, known) else DROPPED for step in path.split("/", 32)]
    return scheme + host + "/".join(steps)
