"""`make fuzz`. A finding is written to `tests/data/fuzz/`, where `make test` replays it."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["genai_collector"]):
    from .seeds import seeds
    from .targets import TARGETS

FINDINGS = Path(__file__).parents[1] / "data/fuzz"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seconds", type=int, default=30, help="for each target")
parser.add_argument("--max-bytes", type=int, default=0, help="short inputs run faster and probe the framing")
parser.add_argument("--target", choices=TARGETS)
arguments = parser.parse_args()

if not arguments.target:
    # A process can fuzz only one target.
    command = [sys.executable, "-m", __package__, *sys.argv[1:]]
    sys.exit(any([subprocess.run([*command, f"--target={name}"]).returncode for name in TARGETS]))  # noqa: C419

FINDINGS.mkdir(exist_ok=True)
with tempfile.TemporaryDirectory() as corpus:
    for number, seed in enumerate(seeds()[arguments.target]):
        Path(corpus, str(number)).write_bytes(seed)
    options = [f"-max_total_time={arguments.seconds}", f"-artifact_prefix={FINDINGS}/{arguments.target}-"]
    atheris.Setup(
        [
            sys.argv[0],
            corpus,
            *options,
            f"-max_len={arguments.max_bytes}",
            "-timeout=10",
            "-verbosity=0",
            "-print_final_stats=1",
        ],
        TARGETS[arguments.target],
    )
    atheris.Fuzz()
