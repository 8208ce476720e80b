"""Scores each rewriter on the normalization cases, over a socket."""

import json
import random
from collections import defaultdict
from decimal import Decimal
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from bench import subjects
from bench.conversation import Conversation
from bench.destinations import Sink
from bench.load import Request
from bench.process import ROOT
from bench.report import Row, Table, new_row
from bench.service import running
from bench.trials import deliver

type Case = dict[str, Any]
_CASES = ROOT / "tests" / "data" / "cases.jsonl"


def _request(case: Case) -> Request:
    message = ExportTraceServiceRequest()
    spans = message.resource_spans.add().scope_spans.add().spans
    span = spans.add(name="chat", trace_id=b"\1" * 16, span_id=b"\1" * 8)
    for key, value in (("gen_ai.operation.name", "chat"), (case["attribute"], case["input"])):
        span.attributes.add(key=key).value.string_value = value
    return Request(message.SerializeToString(), items=1)


def _attribute(body: bytes, key: str) -> str:
    span = ExportTraceServiceRequest.FromString(body).resource_spans[0].scope_spans[0].spans[0]
    return next((attribute.value.string_value for attribute in span.attributes if attribute.key == key), "")


def _value(text: str) -> Any:
    try:
        return json.loads(text, parse_float=Decimal, parse_constant=str)
    except ValueError:
        return text


def _verdict(case: Case, output: str) -> str:
    expected = case["expected"] or case["input"]
    if _value(output) != _value(expected):
        return "Wrong value"
    kept = all(text in output for text in case["keeps"]) and (case["expected"] or output == expected)
    return "Right" if kept else "Right value, bytes changed"


def _verdicts(subject: subjects.Subject, cases: list[Case]) -> list[tuple[str, str]]:
    verdicts = []
    with Sink().running() as sink, running(subject, sink) as service, service.sender() as sender:
        for case in cases:
            deliver(service, sender, sink, [_request(case)])
            output = _attribute(sink.latest_request(), case["attribute"])
            verdicts.append((_verdict(case, output), case["name"]))
    return verdicts


def _chat_cases() -> list[Case]:
    """What the benchmarks send, to show whether a subject is timed doing the whole job."""
    cases = []
    for seed in range(10):
        sent, expected = (Conversation(random.Random(seed), clean).attributes(3) for clean in (False, True))
        for key in sent:
            texts = {"input": json.dumps(sent[key]), "expected": json.dumps(expected[key])}
            cases.append({"name": key, "attribute": key, "keeps": [], **texts})
    return cases


def _with_options(subject: subjects.Subject, options: dict[str, str]) -> subjects.Subject:
    if subject.name != subjects.OURS:
        return subject
    return subjects.ours(*(f"--{name.replace('_', '-')}={value}" for name, value in options.items()))


def main() -> None:
    by_options = defaultdict(list)
    for line in _CASES.read_bytes().splitlines():
        case = json.loads(line)
        by_options[tuple(case["options"].items())].append(case)

    scores: list[Row] = []
    misses: list[Row] = []
    for subject in (subjects.ours(), subjects.COLLECTOR_OTTL, subjects.COLLECTOR_REGEX):
        with new_row(scores, {"Subject": subject.name}) as row:
            names: dict[str, list[str]] = {"Right": [], "Right value, bytes changed": [], "Wrong value": []}
            for options, cases in by_options.items():
                for verdict, name in _verdicts(_with_options(subject, dict(options)), cases):
                    names[verdict].append(name)
            row.update({verdict: str(len(listed)) for verdict, listed in names.items()})
            chat = [verdict for verdict, _ in _verdicts(subject, _chat_cases())]
            row["Chat attributes right"] = f"{chat.count('Right')} of {len(chat)}"
            misses += [
                {"Subject": subject.name, "Verdict": verdict, "Cases": "; ".join(listed)}
                for verdict, listed in names.items()
                if listed and verdict != "Right"
            ]
    total = sum(map(len, by_options.values()))
    print(Table(f"Scores on {total} cases (the peers are given rules 1 to 3 only)", scores).markdown())
    if misses:
        print(Table("Misses", misses).markdown())


if __name__ == "__main__":
    main()
