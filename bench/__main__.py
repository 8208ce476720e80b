"""Runs the benchmarks and prints their tables as Markdown."""

import argparse
import dataclasses
import json
import signal
import sys
from pathlib import Path

from bench.groups import (
    dialects,
    guarantee,
    history,
    kafka,
    latency,
    memory,
    peers,
    processors,
    redaction,
    release,
    sampling,
    tools,
    typical,
    viewer,
    width,
    workers,
)
from bench.report import Table, hardware
from bench.trials import Plan

_GROUPS = {
    "peers": peers.run,
    "latency": latency.run,
    "memory": memory.run,
    "width": width.run,
    "guarantee": guarantee.run,
    "dialects": dialects.run,
    "processors": processors.run,
    "redaction": redaction.run,
    "typical": typical.run,
    "sampling": sampling.run,
    "history": history.run,
    "workers": workers.run,
    "tools": tools.run,
    "viewer": viewer.run,
    "kafka": kafka.run,
    "release": release.run,
}


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--only", metavar="GROUP,...", default=",".join(_GROUPS), help="default: %(default)s")
    parser.add_argument("--rounds", type=int, metavar="N", help="default: 5, or 1 with --quick")
    parser.add_argument(
        "--quick", action="store_true", help="few requests: shows that it works, not how fast"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    options = parser.parse_args()
    if unknown := set(options.only.split(",")) - _GROUPS.keys():
        parser.error(f"no group named {', '.join(sorted(unknown))}; choose from {', '.join(_GROUPS)}")
    if options.rounds is not None and options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return options


def main() -> int:
    options = _options()
    # Unwinding stops the subjects, which run in process groups of their own.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    plan = Plan(options.rounds or 1, scale=0.1) if options.quick else Plan(options.rounds or 5)
    print(f"{hardware()}. Medians, with the lowest and highest round. Rounds: {plan.rounds}.\n", flush=True)
    tables: list[Table] = []
    for group in options.only.split(","):
        for table in _GROUPS[group](plan):
            print(table.markdown(), flush=True)
            tables.append(table)
    if options.json:
        results = {"hardware": hardware(), "tables": [dataclasses.asdict(table) for table in tables]}
        options.json.write_text(json.dumps(results, indent=1) + "\n")
    return int(any("Failed" in row for table in tables for row in table.rows))


if __name__ == "__main__":
    sys.exit(main())
