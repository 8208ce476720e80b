from pathlib import Path

import pytest

from tests.fuzz.seeds import seeds
from tests.fuzz.targets import TARGETS

FINDINGS = Path(__file__).parents[1] / "data/fuzz"


@pytest.mark.parametrize("name", TARGETS)
def test_the_target_holds_for_its_seeds_and_findings(name):
    inputs = seeds()[name] + [path.read_bytes() for path in FINDINGS.glob(f"{name}-*")]
    assert inputs
    for data in inputs:
        TARGETS[name](data)
