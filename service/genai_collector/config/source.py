"""Reads a YAML file and expands `${...}` in its values.

Every scalar stays text until its setting's type is known, so that `0123` or `no` is a header value as written.
"""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import yaml

from .errors import ConfigError

_REFERENCE = re.compile(r"\$\$|\$\{([^}]*)\}")
_VARIABLE = re.compile(r"(?:env:)?([A-Za-z_]\w*)(?::-(.*))?", re.DOTALL)


class Expanded(str):
    """A value that was one whole reference. It may hold a YAML list or mapping."""


class Unquoted(str):
    """A value that was written with no quotes, so it may be a number or a boolean."""


class Unknown(str):
    """A value with a variable that is unset here, so it cannot be checked."""


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"{key.value!r} appears twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return node

    def construct_scalar(self, node: Any) -> Any:
        text = super().construct_scalar(node)
        return text if getattr(node, "style", None) else Unquoted(text)


def parse_yaml(text: bytes | str, origin: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        # The library's own message quotes the line, which may hold a credential.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ConfigError(f"{origin}, line {line}: invalid YAML: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        raise ConfigError(f"{origin}: not UTF-8 text: {error.reason} at position {error.position}") from None
    except RecursionError:
        raise ConfigError(f"{origin}: nested too deep") from None


def read_file(path: Path, on_unset: Callable[[str], None]) -> Any:
    """`on_unset` is told of each variable that has neither a value nor a default, and may raise."""
    try:
        return _expand(parse_yaml(path.read_bytes(), str(path)), "", on_unset, {})
    except OSError as error:
        raise ConfigError(f"cannot read {error.filename}: {error.strerror}") from None
    except RecursionError:
        raise ConfigError(f"{path}: nested too deep") from None


def merged(base: Any, override: Any) -> Any:
    """Mappings are merged key by key. Anything else is replaced, a list too."""
    if not isinstance(base, dict) or not isinstance(override, dict | None):
        return override
    return base | {key: merged(base.get(key), value) for key, value in (override or {}).items()}


def _expand(node: Any, key: str, on_unset: Callable[[str], None], done: dict[int, Any]) -> Any:
    if isinstance(node, str):
        return _expand_text(node, key, on_unset)
    # Aliases share a node, and expanding each use would be exponential.
    if id(node) not in done:
        if isinstance(node, dict):
            prefix = f"{key}." if key else ""
            done[id(node)] = {
                name: _expand(value, f"{prefix}{name}", on_unset, done) for name, value in node.items()
            }
        elif isinstance(node, list):
            done[id(node)] = [_expand(value, key, on_unset, done) for value in node]
    return done.get(id(node), node)


def _expand_text(text: str, key: str, on_unset: Callable[[str], None]) -> str:
    whole = _REFERENCE.fullmatch(text)
    kind: type[str] = Expanded if whole and whole[1] else Unquoted if isinstance(text, Unquoted) else str

    def resolve(reference: re.Match[str]) -> str:
        nonlocal kind
        if reference[1] is None:
            return "$"
        if reference[1].startswith("file:"):
            try:
                return Path(reference[1][5:]).read_text("utf-8-sig", "replace").strip()
            except OSError as error:
                problem = f"cannot read {error.filename}: {error.strerror}"
        elif not (variable := _VARIABLE.fullmatch(reference[1])):
            raise ConfigError(f"{key}: expected ${{env:NAME}}, ${{env:NAME:-default}} or ${{file:PATH}}")
        elif (value := os.environ.get(variable[1], variable[2])) is not None:
            return value
        else:
            problem = f"the variable {variable[1]} is not set"
        on_unset(f"{key}: {problem}")
        kind = Unknown
        return reference[0]

    expanded = _REFERENCE.sub(resolve, text)
    return kind(expanded)
