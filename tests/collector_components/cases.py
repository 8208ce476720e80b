"""Generated configs and data, for us and for the Go Collector alike."""

import hashlib
import json
import re
from random import Random

from google.protobuf.json_format import MessageToDict

from genai_collector.otlp.signals import SIGNALS
from tests.support.otlp import key_values

VALUES = [
    "",
    "a",
    "Hello World",
    "héllo_wörld",
    "12",
    "-3.5",
    "true",
    "/users/42/orders",
    "k=v x=y",
    0,
    7,
    -7,
    2.5,
    3.0,
]
VALUES += [
    True,
    False,
    b"\x01\xfe",
    ["a", "b"],
    [1, 2],
    {"a": 1, "b": {"c": "d"}},
    '{"a":[1,"x"],"b":{"c":true}}',
]
KEYS = ["a", "b", "c", "http.route", "user.id"]
NAMES = ["GET /health", "chat gpt", "db", "a"]

OPERANDS = [
    '@["a"]', '@["b"]', '@["http.route"]', '@["missing"]', '@["c"]["b"]["c"]', '@["c"][0]', 'resource.attributes["a"]',
    "scope.name", '"a"', '"12"', "7", "-7", "2.5", "true", "nil", '["a", "b"]', "0x01fe", '{"a": 1}',
]  # fmt: skip
FUNCTIONS = [
    "Int(%)", "Double(%)", "Bool(%)", "String(%)", "Len(%)", 'Concat([%, %], "-")', 'Split(%, "/")',
    "Substring(%, 0, 1)",
    'ConvertCase(%, "upper")', "ToLowerCase(%)", "ToUpperCase(%)", 'Trim(%, "/")', 'TrimPrefix(%, "/u")', "SHA256(%)",
    'TrimSuffix(%, "s")', "SHA1(%)", "MD5(%)", "SHA512(%)", "FNV(%)", "ParseJSON(%)", "ParseKeyValue(%)",
    "Base64Encode(%)",
    r'ExtractPatterns(%, "^/(?P<kind>\\w+)/(?P<id>\\d+)")', "Coalesce([%, %])", "Len(Keys(%))", 'ParseJSON(%)["b"]',
    '@["a"] + @["b"]', '@["a"] / 2', '(@["b"] - 1) * 2.5', '7 / @["a"]', 'Seconds(Duration("1m30s"))',
    'UnixMilli(Unix(5) + Duration("1.5s"))', 'Format("%s=%03d", ["n", 7])', 'ToSnakeCase("helloWorld")',
    'ToCamelCase("hello_world")',
]  # fmt: skip
TESTS = [
    *(f"% {symbol} %" for symbol in ("==", "==", "==", "!=", "!=", "<", "<=", ">", ">=")),
    'IsMatch(%, "^[a-z1]")', 'IsMatch(%, "users")', 'HasPrefix(%, "/")', 'HasSuffix(%, "d")', "IsString(%)", "IsInt(%)",
    "IsDouble(%)", "IsBool(%)", "IsMap(%)", "IsList(%)", 'ContainsValue(["a", 7], %)',
]  # fmt: skip
EDITS = [
    *['set(@["out"], %)'] * 12, 'set(@["a"], %)', 'set(@["new"]["deep"], %)', 'set(@["c"]["a"], %)',
    'delete_key(@, "a")',
    r'delete_matching_keys(@, "\\.")', 'keep_keys(@, ["a", "c"])', 'keep_matching_keys(@, "^[ab]")',
    "truncate_all(@, 2)",
    r'replace_pattern(@["http.route"], "/(\\d+)", "/{$$1}")', 'replace_pattern(@["a"], "l+", "$$0", SHA1, "<%s>")',
    'replace_all_patterns(@, "value", "[aeiou]*", "_")', r'replace_all_patterns(@, "key", "^http\\.", "web.")',
    'replace_match(@["b"], "/users/*", "/users")', 'replace_all_matches(@, "H?llo*", "hi")', 'append(@["b"], "z")',
    'merge_maps(@, ParseJSON(@["a"]), "upsert")', 'merge_maps(@, {"a": 1, "z": 2}, "insert")', "flatten(@)",
    'merge_maps(@, {"a": 1, "z": 2}, "update")', 'set(#.cache["x"], %)', 'set(@["cached"], #.cache["x"])',
    'limit(@, 2, ["a", "b"])',
]  # fmt: skip
# By context: its signal, and fields to read or set.
CONTEXTS = {
    "resource": ("traces", []),
    "scope": ("logs", ["version"]),
    "span": (
        "traces",
        [
            "name",
            "kind",
            "kind.string",
            "status.code",
            "status.message",
            "trace_id.string",
            "end_time_unix_nano",
        ],
    ),
    "spanevent": ("traces", ["name", "time_unix_nano"]),
    "log": ("logs", ["body", "severity_number", "severity_text", "event_name", "span_id.string"]),
    "metric": ("metrics", ["name", "unit", "type", "is_monotonic", "aggregation_temporality"]),
    "datapoint": ("metrics", ["value_int", "value_double", "count", "sum", "time_unix_nano"]),
}
SPECIAL_TESTS = {
    "span": ["IsRootSpan()", "span.kind == SPAN_KIND_SERVER",
    'span.end_time - span.start_time > Duration("2s")', 'IsMatch(span.name, "^GET /h")'],
    "log": ["log.severity_number >= SEVERITY_NUMBER_WARN"],
    "metric": ["metric.type == METRIC_DATA_TYPE_SUM"],
}  # fmt: skip
ACTIONS = [
    *({"action": action, "key": "a", "value": value} for action in ("insert", "update",
    "upsert") for value in ("5", 5, True)),
    *({"action": action, "key": "b", "from_attribute": "c"} for action in ("insert", "update", "upsert")),
    *({"action": "convert", "key": "a", "converted_type": kind} for kind in ("int", "double", "string")),
    {"action": "upsert", "key": "new", "from_attribute": "missing", "default_value": 1.5},
    {"action": "delete", "key": "a"}, {"action": "delete", "pattern": "\\."}, {"action": "hash", "key": "user.id"},
    {"action": "hash", "pattern": "^[ab]"}, {"action": "extract", "key": "http.route",
    "pattern": "^/(?P<kind>\\w+)(?P<x>x)?"},
]  # fmt: skip
SELECTIONS = {
    "traces": [{"span_names": ["db", "a"]}, {"attributes": [{"key": "a"}]},
    {"span_kinds": ["SPAN_KIND_SERVER"]}, {"services": ["s1"]}],
    "logs": [{"log_severity_texts": ["WARN"]}, {"resources": [{"key": "a"}]}],
    "metrics": [{"metric_names": ["db"]}],
}  # fmt: skip


def _operand(rng, context, depth, is_argument):
    if depth and rng.random() < 0.5:
        return _filled(rng, rng.choice(FUNCTIONS), context, depth - 1)
    own = [f"{context}.{field}" for field in CONTEXTS[context][1]]
    operands = [each for each in OPERANDS if context != "resource" or each != "scope.name"]
    if is_argument:  # The Go Collector refuses a literal of the wrong type at start-up.
        operands = [each for each in operands if each.startswith(("@", "resource", "scope"))]
    return rng.choice(operands[:3] * 4 + operands + own * 2)


def _filled(rng, template, context, depth=1):
    is_argument = re.search(r"[A-Z]\w*\(", template) is not None
    pieces = template.replace("%s", "\0s").replace("%0", "\0" + "0").split("%")
    return (
        pieces[0] + "".join(_operand(rng, context, depth, is_argument) + piece for piece in pieces[1:])
    ).replace("\0", "%")


def _in_context(text, context):
    return text.replace("@", f"{context}.{'metadata' if context == 'metric' else 'attributes'}").replace(
        "#", context
    )


def condition(rng, context):
    tests = [
        _filled(rng, rng.choice(TESTS + SPECIAL_TESTS.get(context, []) * 2), context, rng.random() < 0.3)
        for _ in range(3)
    ]
    return _in_context(
        rng.choice(["{}", "{}", "{}", "not {}", "{} and {}", "{} or {}", "({} or {}) and not {}"]).format(
            *tests
        ),
        context,
    )


def statement(rng, context):
    settable = [
        each
        for each in CONTEXTS[context][1]
        if each in ("name", "body", "unit", "severity_text", "status.message")
    ]
    edit = _filled(
        rng, rng.choice(EDITS + [f'set({context}.{field}, Concat([%], ""))' for field in settable]), context
    )
    return _in_context(edit, context) + (f" where {condition(rng, context)}" if rng.random() < 0.3 else "")


def case(seed):
    """A signal, a processor's type and settings, and a request."""
    rng = Random(seed)
    context = rng.choice([*CONTEXTS, "span", "span", "log"])
    signal = CONTEXTS[context][0]
    kind = rng.choice(
        ["transform"] * 6 + ["filter"] * 3 + ["attributes", "attributes", "resource", "probabilistic_sampler"]
    )
    if kind == "transform":
        group = {
            "context": context,
            "statements": [statement(rng, context) for _ in range(rng.randint(1, 2))],
        }
        if rng.random() < 0.2:
            group["conditions"] = [condition(rng, context)]
        settings = {f"{signal[:-1]}_statements": [group]}
    elif kind == "filter":
        conditions = [condition(rng, context)]
        if context != "scope" and rng.random() < 0.5:
            settings = {
                signal: {
                    "log_record" if context == "log" else context: [conditions[0].replace(f"{context}.", "")]
                }
            }
        else:
            settings = {f"{signal[:-1]}_conditions": [{"context": context, "conditions": conditions}]}
    elif kind == "probabilistic_sampler":
        signal = "logs" if signal == "logs" else "traces"
        settings = {
            "sampling_percentage": rng.choice([0, 12.5, 33.3, 75, 100]),
            "fail_closed": rng.random() < 0.5,
        }
        settings |= rng.choice([{}, {"hash_seed": 22}, {"mode": "proportional"}, {"mode": "equalizing"}])
        settings |= {"from_attribute": "user.id"} if signal == "logs" and rng.random() < 0.5 else {}
    else:
        settings = {"actions" if kind == "attributes" else "attributes": rng.sample(ACTIONS, 3)}
        if kind == "attributes" and rng.random() < 0.4:
            selection = {"match_type": rng.choice(["strict", "regexp"])} | rng.choice(SELECTIONS[signal])
            settings[rng.choice(["include", "exclude"])] = selection
    return signal, kind, settings, request(rng, signal)


def _attributes(rng):
    return key_values({key: rng.choice(VALUES) for key in KEYS if rng.random() < 0.8})


def _add_record(rng, signal, scope):
    ids = {"trace_id": rng.randbytes(16), "span_id": rng.randbytes(8)}
    if signal == "traces":
        scope.spans.add(
            name=rng.choice(NAMES), kind=rng.randrange(4), attributes=_attributes(rng), **ids,
            parent_span_id=rng.choice([b"", b"a parent"]), status={"code": rng.randrange(3)},
            trace_state=rng.choice(["", "", "", "v=1", "ot=th:8", "ot=rv:f0000000000000;th:4,v=1"]),
            start_time_unix_nano=10**9, end_time_unix_nano=rng.randint(1, 5) * 10**9,
            events=[{"name": rng.choice(NAMES), "attributes": _attributes(rng)} for _ in range(rng.randrange(3))],
        )  # fmt: skip
    elif signal == "logs":
        (body,) = key_values({"": rng.choice(VALUES)})
        scope.log_records.add(
            body=body.value, attributes=_attributes(rng), severity_number=rng.choice([0, 9, 13]),
            severity_text=rng.choice(["", "WARN"]), **(ids if rng.random() < 0.8 else {}),
        )  # fmt: skip
    else:
        metric = scope.metrics.add(name=rng.choice(NAMES), metadata=_attributes(rng))
        kind = rng.choice(["gauge", "sum", "histogram", "exponential_histogram", "summary"])
        for _ in range(2):
            value = (
                rng.choice([{"as_int": 7}, {"as_double": 2.5}])
                if kind in ("gauge", "sum")
                else {"count": 7, "sum": 2.5}
            )
            getattr(metric, kind).data_points.add(attributes=_attributes(rng), **value)


def request(rng, signal):
    made = SIGNALS[signal].request()
    noun = {"traces": "spans", "logs": "logs", "metrics": "metrics"}[signal]
    for number in range(3):
        attributes = [*_attributes(rng), *key_values({"service.name": f"s{number}"})]
        resource = getattr(made, f"resource_{noun}").add(resource={"attributes": attributes})
        scope = getattr(resource, f"scope_{noun}").add(
            scope={"name": rng.choice(NAMES), "attributes": _attributes(rng)}
        )
        for _ in range(4):
            _add_record(rng, signal, scope)
    return made.SerializeToString()


def _comparable(node):
    """Without the order of keys, and without what is empty, which the two write differently."""
    if isinstance(node, list):
        entries = list(map(_comparable, node))
        return (
            {each["key"]: each.get("value", {}) for each in entries} if node and "key" in node[0] else entries
        )
    if not isinstance(node, dict):
        return node
    members = {key: _comparable(value) for key, value in node.items()}
    return {key: value for key, value in members.items() if value != {} or key.endswith("Value")}


def comparable(signal, data):
    return _comparable(MessageToDict(SIGNALS[signal].request.FromString(data)))


def digest(signal, data):
    return hashlib.sha256(json.dumps(comparable(signal, data), sort_keys=True).encode()).hexdigest()[:12]
