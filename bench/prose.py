"""Seeded text that compresses about as well as English does."""

import functools
import itertools
import random

_COMMON = (
    "the of and to a in is that for it with as on be you this are by not or from at we can an will have "
    "if but which your they one all when more there so about should each would then than into only also "
    "after before first because customer order result request value data user account report check need "
    "time price file error service change number question answer use find make see next last same other"
)
_FOREIGN = ("café", "naïve", "Zürich", "São Paulo", "—", "it\u2019s", "€40", "東京", "привет", "✓", "🙂")
_ONSETS = "b c d f g h l m n p r s t v w br ch cl cr dr fl gr pl pr sh st th tr"
_RIMES = "a e i o u an ar at ea el en er es et ic il in it ol on or ou un ur"
_ENDINGS = ("", "", "", "", "s", "ed", "ing", "ly", "tion", "ment", "able")
_VOCABULARY_SIZE = 20_000
_CORPUS_WORDS = 900_000


def _vocabulary(rng: random.Random) -> list[str]:
    syllables = [onset + rime for onset in _ONSETS.split() for rime in _RIMES.split()]
    invented = (
        "".join(rng.choices(syllables, k=rng.choice((1, 2, 2, 3)))) + rng.choice(_ENDINGS)
        for _ in range(_VOCABULARY_SIZE)
    )
    return [*_COMMON.split(), *invented]


@functools.cache
def _corpus() -> str:
    """Several megabytes, so that two slices within one compression window rarely overlap."""
    rng = random.Random(0)
    vocabulary = _vocabulary(rng)
    zipf = list(itertools.accumulate(1 / (rank + 2.7) for rank in range(len(vocabulary))))
    words = rng.choices(vocabulary, cum_weights=zipf, k=_CORPUS_WORDS)
    start = 0
    while (end := start + rng.randint(6, 24)) < len(words):
        inner, roll = rng.randrange(start + 1, end), rng.random()
        if roll < 0.08:
            words[inner] = f'"{words[inner]}"'
        elif roll < 0.14:
            words[inner] = rng.choice(_FOREIGN)
        elif roll < 0.24:
            words[inner] = str(rng.randrange(10_000))
        elif roll < 0.60:
            words[inner] += ","
        words[start] = words[start].capitalize()
        words[end] += rng.choice((".", ".", ".", ".", ".", "?", ".\n\n", ":\n-"))
        start = end + 1
    return " ".join(words)


def prose(rng: random.Random, shortest: int, longest: int) -> str:
    """A passage whose length in characters lies between the two bounds."""
    corpus, length = _corpus(), rng.randint(shortest, longest)
    start = corpus.index(" ", rng.randrange(len(corpus) - length - 100)) + 1
    return corpus[start : start + length]
