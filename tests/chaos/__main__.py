"""`make chaos`: a long run, and then a short one that must lose data because the service is broken."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

os.environ.setdefault("GRPC_VERBOSITY", "NONE")
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")

from . import whole_traces
from .run import run


def reported(title, run=run, **settings):
    with tempfile.TemporaryDirectory() as folder:
        report = run(Path(folder), **settings)
    print(
        f"{title}\n  faults: {', '.join(f'{count} x {fault}' for fault, count in report.faults.most_common())}"
    )
    if "full disk" not in report.faults:
        print("  the disk was not filled: mounting a small one takes root")
    counts = ", ".join(
        f"{name.replace('_', ' ')} {count}" for name, count in vars(report).items() if name != "faults"
    )
    print(f"  {counts}", flush=True)
    return report


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rounds", type=int, default=96, help="for each of the two set-ups")
parser.add_argument("--seed", type=int, default=1)
arguments = parser.parse_args()
reports = [
    reported("HTTP out, one worker", rounds=arguments.rounds, seed=arguments.seed),
    reported(
        "gRPC out, two workers", rounds=arguments.rounds, seed=arguments.seed + 1, protocol="grpc", workers=2
    ),
]
sampled = [
    reported(
        f"Joining and sampling, {workers} workers",
        whole_traces.run,
        rounds=arguments.rounds // 3,
        seed=arguments.seed + workers,
        workers=workers,
    )
    for workers in (1, 2)
]
forgetful = reported(
    "Control: held data goes in a crash", whole_traces.run, rounds=8, seed=arguments.seed, broken=True
)
control = reported("Control: acknowledging before storing", rounds=10, seed=arguments.seed, broken=True)
lost, stuck = sum(report.lost for report in reports), sum(report.stuck for report in reports)
has_failed, are_whole = control.lost and not forgetful.is_sound, all(report.is_sound for report in sampled)
verdict = "lost data, as they must" if has_failed else "lost nothing, so this run proves nothing"
print(f"lost = {lost}, stuck = {stuck}, traces whole = {are_whole}; the controls {verdict}")
sys.exit(bool(lost or stuck or not are_whole or not has_failed))
