"""Reads a file as a stream of documents: OTLP protobuf, OTLP/JSON or message lists, gzipped or not."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from functools import partial
from typing import IO, Any, NamedTuple

from google.protobuf.message import DecodeError

from ..otlp import views_pb2 as views
from ..otlp.batch import Payload
from ..otlp.codec import json_decode, repair
from ..otlp.codec.validate import validate
from ..otlp.codec.wire import BadData, delimited, read_varint
from ..otlp.signals import SIGNALS, TRACES, Signal

MAX_DOCUMENT = 256 << 20
_SIGNAL_KEY = re.compile(rb'"resource(?:_s|S)(pans)"\s*:|"resource_?([lL]ogs|[mM]etrics)"\s*:')
# Where `cat` joined files that have no final line end. It cannot occur inside a string.
_SEAM = re.compile(rb'\}(?=\{(?:"resource|\r?\n))')
_STARTS_REQUEST = re.compile(rb'\{\s*"resource')


class Request(NamedTuple):
    place: str
    signal: Signal
    payload: Payload


class MessageList(NamedTuple):
    place: str
    text: bytes


class Problem(NamedTuple):
    place: str
    cause: str


type Document = Request | MessageList | Problem


def read_documents(name: str, file: io.BufferedReader, signal: Signal | None) -> Iterator[Document]:
    """`signal` says what protobuf input holds. Without it, that is told from the data."""
    try:
        stream: Any = (
            io.BufferedReader(gzip.GzipFile(fileobj=file), 1 << 16)
            if file.peek(2)[:2] == b"\x1f\x8b"
            else file
        )
        # Protobuf starts with the same byte as a blank line, but soon has one that JSON cannot.
        head = stream.peek(256)[:256]
        if head.startswith(b"\n") and b"\x12" in head:
            yield from _protobuf(name, stream, signal)
        else:
            for line_number, text in _json_texts(stream):
                yield from _json(f"{name}:{line_number}", text)
    except EOFError, gzip.BadGzipFile, zlib.error:
        yield Problem(name, "the gzip data is damaged or cut short")


def _protobuf(name: str, stream: IO[bytes], signal: Signal | None) -> Iterator[Document]:
    """One resource at a time, so that concatenated requests take no more memory than one."""
    offset = 0
    while header := stream.read(2):
        place = f"{name}, byte {offset}"
        while header[-1] > 0x7F and len(header) < 6 and (more := stream.read(1)):
            header += more
        size = read_varint(header, 1)[0] if len(header) > 1 and header[-1] <= 0x7F else -1
        if header[0] & 7 != 2 or not 0 <= size <= MAX_DOCUMENT or len(content := stream.read(size)) < size:
            yield Problem(
                place, f"invalid protobuf: a resource is cut off, or above {MAX_DOCUMENT >> 20} MiB"
            )
            return
        offset += len(header) + size
        data = delimited(header[:1], content)
        yield from _request(place, signal or _signal_of(data), data)


def _signal_of(data: bytes) -> Signal:
    """The signal whose schema explains most of the first item."""
    try:
        resources = views.Request.FromString(data).resources
    except DecodeError:
        return TRACES
    first = next((scope.items[0] for resource in resources for scope in resource.scopes if scope.items), b"")
    sample = delimited(b"\n", delimited(b"\x12", delimited(b"\x12", first)))

    def fit(signal: Signal) -> tuple[bool, bool, int]:
        try:
            mended = repair.truncate_nesting(signal, sample, 20)
            request = signal.request.FromString(mended)
        except BadData, DecodeError:
            return False, False, 0
        size = request.ByteSize()
        request.DiscardUnknownFields()
        return len(mended) == len(sample), request.ByteSize() == size, request.ByteSize()

    is_span = first.startswith(b"\n\x10") and first[18:20] == b"\x12\x08"
    return TRACES if is_span else max(reversed(SIGNALS.values()), key=fit)


def _request(place: str, signal: Signal, data: bytes, is_json: bool = False) -> Iterator[Document]:
    try:
        payloads = validate(signal, json_decode.decode(signal, data) if is_json else data, set())
    except BadData as error:
        yield Problem(place, str(error))
    else:
        yield from (Request(place, signal, payload) for payload in payloads)


def _json(place: str, text: bytes) -> Iterator[Document]:
    if len(text) > MAX_DOCUMENT:
        yield Problem(place, f"a document is at most {MAX_DOCUMENT >> 20} MiB")
    elif text.startswith(b"{") and (key := _SIGNAL_KEY.search(text)):
        yield from _request(place, TRACES if key[1] else SIGNALS[key[2].decode().lower()], text, is_json=True)
    elif text.startswith(b"[") and _STARTS_REQUEST.match(text[1:200].lstrip()):
        yield Problem(place, "a list of requests is not OTLP/JSON; write one request a line")
    elif text != b"{}":
        yield MessageList(place, text)


def _json_texts(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each document with the number of its first line, whether it fills one line or is spread over many."""
    lines: list[bytes] = []
    first_number = size = indent = 0
    for number, line_indent, line in _stripped_lines(stream):
        if lines and line_indent <= indent and _starts_document(line, lines[-1]):
            yield first_number, b"\n".join(lines)
            lines = []
        if not lines:
            first_number, size, indent = number, 0, line_indent
            if line.endswith((b"}", b"]")):
                yield number, line
                continue
        if size <= MAX_DOCUMENT:
            lines.append(line)
            size += len(line)
    if lines:
        yield first_number, b"\n".join(lines)


def _stripped_lines(stream: IO[bytes]) -> Iterator[tuple[int, int, bytes]]:
    """Each line that is not blank, with its number and indent."""
    number = 1
    for chunk in iter(partial(stream.readline, MAX_DOCUMENT + 1), b""):
        start = 0
        for end in (*(seam.end() for seam in _SEAM.finditer(chunk)), len(chunk)):
            piece, start = chunk[start:end].removeprefix(codecs.BOM_UTF8), end
            if line := piece.strip():
                yield number, piece.index(line[:1]), line
        number += chunk.endswith(b"\n")


def _starts_document(line: bytes, previous: bytes) -> bool:
    """Whether a line that is not indented begins something new, so that a bad line costs only itself."""
    if _SIGNAL_KEY.match(line, 1) or line.startswith(b'[{"role"'):
        return True
    return not line.startswith((b"}", b"]", b",")) and not previous.endswith((b"{", b"[", b",", b":"))
