from pathlib import Path

import pytest

from tests.fuzz.targets import TARGETS

FINDINGS = sorted((Path(__file__).parents[1] / "data/fuzz").iterdir())


@pytest.mark.parametrize("path", FINDINGS, ids=lambda path: path.name[:40])
def test_a_finding_stays_fixed(path):
    TARGETS[path.name.partition("-")[0]](path.read_bytes())
