"""Made-up secrets, and text that only looks like one. Keys are in pieces, so that scanners pass them by."""

EMAIL = "jane.doe@example.com"
CARD = "4111111111111111"
API_KEY = "sk-" + "proj-" + "Zx9Qw8Er7Ty6Ui5Op4As3Df2"
PRIVATE_KEY = "\n".join(
    [
        "-----BEGIN RSA " + "PRIVATE KEY-----",
        "MIIBOgIBAAJBAKj34" * 4,
        "Qm9v+/==",
        "-----END RSA PRIVATE KEY-----",
    ]
)

SECRETS = {
    "email": [EMAIL, "o'brien+tag@mail.example.co.uk", "josé.núñez@correo.example", "jane%40example.com"],
    "phone": [
        "+1 415 555 0132", "+14155550132", "(415) 555-0132", "415-555-0132", "415.555.0132", "1-800-555-0199",
        "+44 (0)20 7946 0958", "020 7946 0958", "07700 900123", "01 99 00 12 34", "+49 30 901820",
        "+33\u00a01\u00a099\u00a000\u00a012\u00a034", "415\u2011555\u20110132", "415 555 0132",
    ],
    "card": [CARD, "4111 1111 1111 1111", "5555-5555-5555-4444", "3782 822463 10005", "378282246310005"],
    "iban": [
        "DE89370400440532013000", "GB82 WEST 1234 5698 7654 32", "BE68 5390 0754 7034", "NO9386011117947",
        "de89370400440532013000", "FR14 2004 1010 0505 0001 3M02 606",
    ],
    "secret": [
        API_KEY, PRIVATE_KEY, "sk-" + "a" * 48, "sk-" + "ant-api03-" + "Ab1_-" * 12 + "AA", "gh" + "p_" + "a1B2" * 9,
        "AK" + "IA" + "Q7W2E3R4T5Y6U7I2", "AI" + "za" + "Sy" + "A1b2C" * 6 + "xyz", "hf" + "_" + "aB" * 17,
        "xo" + "xb-" + "1234-5678-aBcDeFgH1234", "sk" + "_live_" + "4eC39HqLyjWD" * 2,
        "ey" + "JhbGciOiJIUzI1NiJ9" + ".ey" + "JzdWIiOiIxMjM0In0" + ".dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1g",
    ],
}  # fmt: skip

ORDINARY = [
    "On 2026-09-21 at 14:13:20.123456 we shipped 1,234,567.89 units, up +12.3456789 from 01.02.2025 10.30.",
    "2027-01-02T13:33:15.247242+00:00 and 2026-09-21 14:13:20 +0200",
    "1780000000 1780000000123 1780000000123456 1780000000123456789 9223372036854775809 20260921141320",
    "v1.22.333 10.120.200.4 192.168.100.1000 1.0.0+20130313144700 react@18.2.0 logo@2x.png @handle",
    "550e8400-e29b-41d4-a716-446655440000 41111111-1111-1111-1111-111111111111 4bf92f3577b34da6a3ce929d0e0e4736",
    "call_4111111111111111abcdef 0.4111111111111111 4111111111111112 ISBN 978-3-16-148410-0",
    "DE00370400440532013000 order 4155550132, 100 200 300 400 5000, 12+34567890",
    "a risk-management-framework-overview of sk-learn-for-absolute-beginners, the Bearer authentication scheme",
    "password: required, api_key=os.environ, the secret is simple. max_tokens=2048",
    "data:image/png;base64," + "iVBORw0KGgo/+14155550132/" + CARD + "/AAAAggAAAABJRU5ErkJggg" * 3,
    "EqQBCkYIBxgCKkBT+4155550132123/Zm9vYmFyQkFaUVVYZm9vYmFyQkFaUVVYZm9vYmFyQkFaUVVY==",
]
