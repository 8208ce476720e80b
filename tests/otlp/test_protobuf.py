import pytest

from genai_collector.otlp import values
from genai_collector.otlp.codec.limits import MAX_ELEMENTS
from genai_collector.otlp.codec.validate import validate
from genai_collector.otlp.codec.wire import BadData, delimited
from genai_collector.otlp.signals import TRACES
from tests.support.arbitrary import nested, request_with
from tests.support.otlp import attributes_of, items_of, numbered


def test_invalid_text_is_mended_at_any_depth_and_bytes_are_not():
    faults = set()
    data = request_with(
        (b"k\xff", nested(3, b"\x0a\x02a\xc3")), (b"raw", b"\x3a\x01\xff"), name=b"\xed\xa0\xbd!"
    )
    ((mended, items),) = validate(TRACES, data, faults)
    (result,) = items_of("traces", mended)
    assert (result.name, items, faults) == ("\ufffd\ufffd\ufffd!", 1, {"invalid_text"})
    assert attributes_of(result) == {"k\ufffd": [[["a\ufffd"]]], "raw": b"\xff"}


@pytest.mark.parametrize("levels", [48, 5000])
def test_a_deep_value_keeps_its_bytes(levels):
    data, faults = request_with((b"k", nested(levels))), set()
    assert validate(TRACES, data, faults) == [(data, 1)]
    assert faults == {"deep_value"}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (request_with((b"k", b"\x0a\x09cut")), "spans.attributes.value: field 1 is cut off"),
        (request_with((b"k", nested(200, b"\x0f"))), "invalid wire type 7"),
        (request_with((b"k", nested(16_000))), "nested more than"),
        (numbered([1])[:-3], "request: field 1 is cut off"),
        (b"\x00", "invalid number"),
        (
            delimited(b"\x0a", delimited(b"\x12", b"\x12\x00" * (MAX_ELEMENTS + 1))),
            "at most 1048576 resources",
        ),
        (
            delimited(b"\x0a", delimited(b"\x12", delimited(b"\x12", b"\x4a\x00" * (MAX_ELEMENTS + 1)))),
            "attributes",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_data_is_named(data, cause):
    with pytest.raises(BadData, match=cause):
        validate(TRACES, data, set())


def test_values_round_trip():
    value = {
        "a": [1, -1, 2**63 - 1, 0, 1.5, 0.0, True, False, None, "", "é", b"", b"\xff", [], {}],
        "": {"b": "c" * 200},
    }
    assert repr(values.read(values.build(value))) == repr(value)
