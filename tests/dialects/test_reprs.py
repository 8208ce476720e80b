import random

import pytest

from genai_collector.util import reprs
from genai_collector.util.jsontext import Unreadable

PIECES = [
    "'",
    '"',
    "\\",
    "\n",
    "\t",
    "\0",
    "\x7f",
    "\xa0",
    "\u2028",
    "\U000e0001",
    "\ud83d",
    "é🌱",
    "None",
    "\\x41",
]


def test_reads_what_python_writes():
    rng = random.Random(0)
    for _ in range(500):
        word = "".join(rng.choices(PIECES, k=rng.randrange(6)))
        value = [{word: [word, None, True, False, -1.5, 2**70, float("inf")]}]
        assert reprs.loads(repr(value)) == value


@pytest.mark.parametrize("text", ["[{'a': 'cu", "[{'a': 'b'", "[{'a': 1 + 1}]", "[{'a': open('x').read()}]"])
def test_anything_else_is_unreadable(text):
    with pytest.raises(Unreadable):
        reprs.loads(text)
