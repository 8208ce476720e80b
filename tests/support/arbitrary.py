"""Seeded random OTLP messages, with every field of the schema."""

from google.protobuf.descriptor import FieldDescriptor as Field

from genai_collector.otlp.codec.derived_schema import ID_SIZES
from genai_collector.otlp.codec.wire import delimited

TEXTS = [
    "",
    "a",
    "gen_ai.x",
    'quote " and \\',
    "line\nbreak\x00",
    "東京 🙂",
    "x" * 123,
    "y" * 130,
    "z" * 17_000,
]
DOUBLES = [0.0, -0.0, 1.5, 1e300, 5e-324, float("inf"), float("-inf"), float("nan")]
SIGNED_32 = (Field.TYPE_INT32, Field.TYPE_SINT32)
SIGNED_64 = (Field.TYPE_INT64, Field.TYPE_SFIXED64)


def scalar(random, field):
    if field.name in ID_SIZES:
        return random.randbytes(ID_SIZES[field.name])
    choices = {
        Field.TYPE_STRING: TEXTS,
        Field.TYPE_BYTES: [b"", random.randbytes(5)],
        Field.TYPE_BOOL: [True, False],
        Field.TYPE_DOUBLE: DOUBLES,
        Field.TYPE_ENUM: [0, 1, 2, 99],
        **dict.fromkeys(SIGNED_32, (0, -1, 7, -(2**31), 2**31 - 1)),
        **dict.fromkeys(SIGNED_64, (0, -1, 300, -(2**63), 2**63 - 1)),
        **dict.fromkeys((Field.TYPE_UINT32, Field.TYPE_FIXED32), (0, 1, 2**32 - 1)),
    }
    return random.choice(choices.get(field.type, [0, 1, 2**53 + 1, 2**64 - 1]))


def fill(random, message, depth=0):
    for field in message.DESCRIPTOR.fields:
        if (
            field.name.endswith("strindex")
            or (depth > 2 and random.random() < 0.4)
            or (depth > 9 and field.message_type)
        ):
            continue
        member = getattr(message, field.name)
        if field.is_repeated:
            for _ in range(random.randint(1, 2)):
                fill(random, member.add(), depth + 1) if field.message_type else member.append(
                    scalar(random, field)
                )
        elif field.message_type:
            fill(random, member, depth + 1)
        else:
            setattr(message, field.name, scalar(random, field))
    return message


def nested(levels, innermost=b"\x0a\x01x"):
    """An encoded value of lists within lists."""
    for _ in range(levels):
        innermost = delimited(b"\x2a", delimited(b"\x0a", innermost))
    return innermost


def request_with(*attributes, name=b"odd"):
    """A trace request, built without a parser's checks, from (key, encoded value) pairs."""
    span = delimited(b"\x2a", name)
    span += b"".join(
        delimited(b"\x4a", delimited(b"\x0a", key) + delimited(b"\x12", value)) for key, value in attributes
    )
    return delimited(b"\x0a", delimited(b"\x12", delimited(b"\x12", span)))
