"""A list of statements or conditions in one context, and the walk over a batch that feeds it."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal

from ..component.errors import PermanentError
from ..otlp import points
from ..otlp.batch import Batch, ScopeItems
from ..otlp.record import Record
from ..util.search import Markers
from . import grammar, paths
from .compiler import Compiler, Expression, contexts_named_in
from .errors import FAILURES, EvaluationError, InvalidStatement
from .paths import Item

log = logging.getLogger(__name__)

ErrorMode = Literal["ignore", "silent", "propagate"]


class Program:
    """Conditions, of which one must hold, and statements to run where one does. Either list may be empty.

    Raises ValueError with a line for each text that is not valid.
    """

    def __init__(
        self,
        key: str,
        signal: str,
        context: str | None,
        error_mode: ErrorMode,
        conditions: Sequence[str] = (),
        statements: Sequence[str] = (),
        editors: Mapping[str, Callable[..., None]] = {},
        default_context: str | None = None,
    ) -> None:
        self._key, self._error_mode = key, error_mode
        problems: list[str] = []
        trees = {}
        kinds: dict[Literal["condition", "statement"], Sequence[str]] = {
            "condition": conditions,
            "statement": statements,
        }
        for kind, texts in kinds.items():
            for number, text in enumerate(texts, 1):
                try:
                    trees[f"{kind} {number}"] = grammar.parse(text, kind)
                except InvalidStatement as error:
                    problems.append(f"{key}, {kind} {number}: {error}")
        possible = paths.CONTEXTS_OF[signal]
        named = {each for tree in trees.values() for each in contexts_named_in(tree)}
        context = context or next((each for each in reversed(possible) if each in named), default_context)
        if context not in possible and (trees or context):
            cause = (
                f"{signal} have no {context} context" if context else "no path names a context of " + signal
            )
            raise ValueError("\n".join([*problems, f"{key}: {cause}; use {', '.join(possible)}"]))
        self.context = context or "resource"
        compiler = Compiler(self.context, editors)
        self._conditions: dict[str, Expression] = {}
        self._statements: dict[str, Expression] = {}
        for label, tree in trees.items():
            try:
                if tree.data == "condition":
                    self._conditions[label] = compiler.condition(tree)
                else:
                    self._statements[label] = compiler.statement(tree)
            except (InvalidStatement, RecursionError) as error:
                problems.append(
                    f"{key}, {label}: {error if isinstance(error, InvalidStatement) else 'nested too deep'}"
                )
        if problems:
            raise ValueError("\n".join(problems))
        self.markers = _markers(self._conditions) or _markers(self._statements)

    def matches(self, item: Item) -> bool:
        """Whether a condition holds. One that fails does not."""
        return any(self._evaluate(label, each, item) for label, each in self._conditions.items())

    def run(self, item: Item) -> bool:
        """Returns whether the conditions held, and that of a statement if there are any."""
        if self._conditions and not self.matches(item):
            return False
        ran = [self._evaluate(label, each, item) for label, each in self._statements.items()]
        return any(ran) or not ran

    def _evaluate(self, label: str, expression: Expression, item: Item) -> bool:
        try:
            return bool(expression.get(item))
        except FAILURES as error:
            # Python's own messages may quote the data.
            cause = str(error) if type(error) is EvaluationError else "a value does not fit"
        if self._error_mode == "propagate":
            raise PermanentError(f"{self._key}, {label}: {cause}")
        if self._error_mode == "ignore":
            log.warning("%s: %s", f"{self._key}, {label}", cause)
        return False

    def items(self, batch: Batch) -> Iterator[tuple[Item, Record | list[ScopeItems]]]:
        """Each thing of the context, with its record or, for a resource or a scope, the scopes under it."""
        metadata = batch.metadata
        if self.context in ("resource", "scope"):
            groups: dict[object, list[ScopeItems]] = {}
            for scope in batch.scopes:
                groups.setdefault(scope if self.context == "scope" else scope.header.parent, []).append(scope)
            yield from ((Item(metadata, scopes[0].header), scopes) for scopes in groups.values())
            return
        for record in batch.each(self.markers):
            if self.context == "spanevent":
                yield from ((Item(metadata, record.header, record, event), event) for event in record.events)
                record.remove_dropped_events()
            elif self.context == "datapoint":
                yield from (
                    (Item(metadata, record.header, record, point), point)
                    for point in points.each_point(record)
                )
            else:
                yield Item(metadata, record.header, record), record


def _markers(expressions: dict[str, Expression]) -> Markers | None:
    known = [each.markers for each in expressions.values()]
    return Markers(sum(known, ())) if known and all(known) else None


def drop(batch: Batch, found: Record | list[ScopeItems]) -> None:
    if isinstance(found, Record):
        found.dropped = True
        return
    for scope in found:
        batch.drop_scope(scope)
