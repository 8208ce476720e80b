"""Cuts a large or dense request into small ones, and checks its limits before any of it is built."""

import io
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...util.density import DENSE, PROTOBUF_MARKS, estimate
from ..signals import Signal
from . import fields, limits
from .fields import Run
from .limits import MAX_ELEMENTS, MAX_NESTED_ELEMENTS, Tally
from .wire import DELIMITED, BadData, varint

_PIECE_SIZE = 512 << 10
# What an element weighs against the bytes of a resource that would have to be repeated.
_ELEMENT_WEIGHT = 64
_PIECE_MARKS = DENSE * 3 // 4
# The field that holds a request's resources, a resource's scopes and a scope's items.
_CHILDREN = (1, 2, 2)


class _Piece(NamedTuple):
    # A slice stands for those bytes of the request.
    parts: list[bytes | slice]
    size: int
    marks: int
    # Resources, scopes and items.
    elements: int


def cut(signal: Signal, data: bytes) -> list[bytes]:
    """Each piece keeps the resource and scope of its items. Pass the only reference to `data`, to free it."""
    plans = _Cutter(data).pieces(signal.request.DESCRIPTOR, 0, len(data), _CHILDREN)
    if len(plans) == 1:
        return [data]
    source, size = io.BytesIO(data), len(data)
    del data
    pieces = []
    # From the end, so that the request shrinks as the pieces grow.
    for plan in reversed(plans):
        with memoryview(source.getvalue()) as view:
            pieces.append(b"".join([view[part] if isinstance(part, slice) else part for part in plan.parts]))
        rest = min((part.start for part in plan.parts if isinstance(part, slice)), default=size)
        if rest < size // 2:
            size = source.truncate(rest)
    return pieces[::-1]


class _Cutter:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._tally = Tally(MAX_ELEMENTS, limits.TOO_MANY_ITEMS)

    def pieces(self, descriptor: Any, start: int, end: int, path: tuple[int, ...]) -> list[_Piece]:
        """The content of one message, several times over: each with some of the children, and all the rest."""
        data, number = self._data, path[0]
        is_request, child = path is _CHILDREN, descriptor.fields_by_number[number].message_type
        children: list[_Piece] = []
        header = bytearray()
        for run in fields.runs(data, start, end):
            if run.number == number:
                self._tally.add(1)
                children += self._large_child(child, run, path)
            elif run.number:
                if is_request:
                    children.append(self._slice(run))
                else:
                    header += memoryview(data)[run.start : run.end]
            else:
                message = fields.parse(data[run.start : run.end])
                found = fields.entries(message, number)[:]
                self._tally.add(count := _count(found, path[1:]))
                message.ClearField(f"field_{number}")
                if is_request or not (others := message.SerializeToString()):
                    children.append(self._slice(run, count))
                    continue
                # A resource or a scope may come in any number of parts, and each is an element.
                self._tally.add(max(len(fields.entries(message, 1)) - 1, 0))
                header += others
                encoded = fields.any_message()(**{f"field_{number}": found}).SerializeToString()
                children.append(_Piece([encoded], len(encoded), estimate(encoded, PROTOBUF_MARKS), count))
        shared = bytes(header)
        del header
        _check(descriptor, shared, 0, len(shared), depth=2)
        return list(_packed(children, shared))

    def _large_child(self, descriptor: Any, run: Run, path: tuple[int, ...]) -> Iterator[_Piece]:
        if len(path) == 1:
            # A metric's data points lie one message deeper than a span's attributes.
            _check(
                descriptor, self._data, run.content, run.end, depth=2 if descriptor.name == "Metric" else 1
            )
            yield self._slice(run)
            return
        for piece in self.pieces(descriptor, run.content, run.end, path[1:]):
            head = varint(run.number << 3 | DELIMITED) + varint(piece.size)
            yield _Piece([head, *piece.parts], len(head) + piece.size, piece.marks, piece.elements)

    def _slice(self, run: Run, elements: int = 1) -> _Piece:
        marks = estimate(self._data, PROTOBUF_MARKS, run.start, run.end)
        return _Piece([slice(run.start, run.end)], run.end - run.start, marks, elements)


def _count(messages: list[bytes], path: tuple[int, ...]) -> int:
    if not path:
        return len(messages)
    return len(messages) + _count(fields.entries(fields.parse(b"".join(messages)), path[0])[:], path[1:])


def _check(descriptor: Any, data: bytes, start: int, end: int, depth: int) -> None:
    for most, levels, refusal in (
        (MAX_ELEMENTS, depth, limits.TOO_MANY_ATTRIBUTES),
        (MAX_NESTED_ELEMENTS, fields.MAX_DEPTH, limits.TOO_MANY_NESTED),
    ):
        # An element takes two bytes or more.
        if (
            end - start > 2 * most
            and fields.count_elements(descriptor, data, start, end, most, levels) > most
        ):
            raise BadData(refusal)


def _packed(children: list[_Piece], header: bytes) -> Iterator[_Piece]:
    parts: list[bytes | slice] = []
    size = marks = elements = 0
    for child in children:
        is_full = size + child.size > _PIECE_SIZE or marks + child.marks > _PIECE_MARKS
        # The last test keeps a huge resource from being repeated for every item.
        if is_full and size and size + child.size + elements * _ELEMENT_WEIGHT > len(header):
            yield _Piece([header, *parts], len(header) + size, marks, elements)
            parts, size, marks, elements = [], 0, 0, 0
        parts += child.parts
        size, marks, elements = size + child.size, marks + child.marks, elements + child.elements
    yield _Piece([header, *parts], len(header) + size, marks, elements)
