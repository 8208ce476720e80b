"""Seeded policies and traces, on which we and the Go Collector must agree."""

from random import Random

from tests.support.otlp import span, traces

_WORDS = ("gold", "silver", "free", "")


def _leaf(random):
    invert = {"invert_match": random.random() < 0.3}
    key = random.choice(["tier", "tier", "service.name", "count", "flag"])
    conditions = {
        "span": [
            random.choice(
                ['attributes["tier"] == "gold"', 'span.attributes["count"] > 7', 'IsMatch(name, "3$")']
            )
        ],
        "spanevent": ['spanevent.name == "exception"'],
    }
    kind, settings = random.choice(
        [
            ("status_code", {"status_codes": random.sample(["OK", "ERROR", "UNSET"], random.randint(1, 2))}),
            (
                "latency",
                {
                    "threshold_ms": random.choice([0, 300, 900]),
                    "upper_threshold_ms": random.choice([0, 0, 1000]),
                },
            ),
            ("string_attribute", {"key": key, "values": random.sample([*_WORDS, "shop"], 2), **invert}),
            (
                "string_attribute",
                {"key": key, "values": ["^s", "ld$"], "enabled_regex_matching": True, **invert},
            ),
            (
                "numeric_attribute",
                {
                    "key": key,
                    "min_value": random.choice([0, 3]),
                    "max_value": random.choice([5, 9]),
                    **invert,
                },
            ),
            ("boolean_attribute", {"key": key, "value": random.random() < 0.7, **invert}),
            ("span_count", {"min_spans": random.randint(1, 4), "max_spans": random.choice([0, 4])}),
            (
                "probabilistic",
                {"sampling_percentage": random.choice([0.5, 10, 50]), "hash_salt": random.choice(["", "x"])},
            ),
            ("trace_state", {"key": "vendor", "values": ["a"]}),
            (
                "ottl_condition",
                {
                    "error_mode": "ignore",
                    **dict(random.sample(list(conditions.items()), random.randint(1, 2))),
                },
            ),
            ("rate_limiting", {"spans_per_second": 100_000}),
            ("trace_flags", None),
        ]
    )
    return {"name": f"p{random.randrange(10**9)}", "type": kind} | ({kind: settings} if settings else {})


def _policy(random):
    kind = random.choice(["and", "drop", "not", "composite", *["leaf"] * 5])
    if kind == "leaf":
        return _leaf(random)
    members = _leaf(random) if kind == "not" else [_leaf(random) for _ in range(2)]
    settings = {f"{kind}_sub_policy": members}
    if kind == "composite":
        settings["max_total_spans_per_second"] = 100_000
    return {"name": f"p{random.randrange(10**9)}", "type": kind, kind: settings}


def policies(seed):
    random = Random(seed)
    return [_policy(random) for _ in range(random.randint(1, 3))]


def requests():
    """Sixty traces, whose spans are spread over requests from two services."""
    random, spans = Random(0), []
    for _ in range(60):
        trace_id = random.randbytes(16)
        for _ in range(random.randint(1, 6)):
            start = 10**18 + random.randrange(10**9)
            attributes = {
                "tier": random.choice(_WORDS),
                "count": random.choice([*range(10), 4.0]),
                "flag": random.random() < 0.5,
            }
            spans.append(
                span(
                    str(len(spans)),
                    dict(random.sample(list(attributes.items()), random.randint(0, 2))),
                    trace_id=trace_id,
                    span_id=random.randbytes(8),
                    start_time_unix_nano=start,
                    end_time_unix_nano=start + random.randrange(5 * 10**8),
                    status={"code": random.choice([0, 0, 0, 0, 1, 2])},
                    trace_state=random.choice(["", "", "", "vendor=a", "other=a,vendor=b"]),
                    flags=int(random.random() < 0.2),
                    events=[{"name": "exception"}] * (random.random() < 0.1),
                )
            )
    random.shuffle(spans)
    return [traces(*spans[start::8], service="shop" if start else "billing") for start in range(8)]
