"""How much `redact` finds, and how much it takes for a secret that is none."""

import itertools
import re
import sysconfig
from pathlib import Path
from pydoc_data.topics import topics

import phonenumbers
import pytest

from genai_collector.config.errors import ConfigError
from tests.processors.secret_forms import NAMES, SYNTAXES, VALUES
from tests.processors.test_redact import masked, redact

MASK = "[REDACTED:secret]"
EXAMPLES = [
    (region, phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL), number)
    for region in sorted(phonenumbers.SUPPORTED_REGIONS)
    for kind in (phonenumbers.PhoneNumberType.FIXED_LINE, phonenumbers.PhoneNumberType.MOBILE)
    if (number := phonenumbers.example_number_for_type(region, kind))
]


def missed_forms():
    return [
        (name, syntax, value)
        for name, syntax, value in itertools.product(NAMES, SYNTAXES, VALUES)
        if masked(syntax.format(n=name, v=value)) != syntax.format(n=name, v=MASK)
    ]


def standard_library():
    root = Path(sysconfig.get_path("stdlib"))
    paths = (path for path in sorted(root.rglob("*.py")))
    skipped = {"site-packages", "dist-packages", "test", "tests", "idle_test"}
    return [
        path.read_text(errors="replace") for path in paths if skipped.isdisjoint(path.relative_to(root).parts)
    ]


def masks_in(texts):
    """The lines that were changed. Email addresses are left out: these texts have real ones."""
    redactor = redact(detectors=["secret", "phone", "card", "iban", "ssn"])
    return [line for text in texts for line in re.findall(r".*\[REDACTED.*", masked(text, redactor))]


def test_exactly_the_value_is_masked_across_names_syntaxes_and_values():
    assert len(missed_forms()) <= 0.02 * len(NAMES) * len(SYNTAXES) * len(VALUES)


@pytest.mark.parametrize("texts", [standard_library, topics.values], ids=["code", "prose"])
def test_at_most_two_false_masks_a_megabyte(texts):
    texts = list(texts())
    megabytes = sum(map(len, texts)) / 1e6
    assert megabytes > 0.4
    assert len(masks_in(texts)) <= 2 * megabytes


@pytest.mark.parametrize(
    "form",
    [
        "Authorization: Token <9944b09199c62bcf>",
        'Authorization: Digest <username="a", response="6629fae49393">',
        "Cookie: <sessionid=38afes7a8; theme=dark>",
        "https://b.example/o?X-Amz-Expires=60&X-Amz-Signature=<fe5f80f77d5fa3be>&x=1",
        "https://b.example/o?sv=1&sig=<Zm9v%2BYmFy12345%3D>",
        "https://b.example/o?token=<a1b2c3d4e5f6>#top",
        "postgres://app:<pa#ss99word>@db/x",
        "postgres://app:<p@ss/word>@db:5432/x",
        "postgres://app:<hunter2>@db.example.com/x",
        "smtp://jo:<hunter>@mail/@inbox",
        "https://<a1b2c3d4e5f6a7b8c9d0e1>@git.example/r.git",
        "app:<hunter2>@tcp(db:3306)/x",
        "curl -s -u jane:<hunter2> https://a.example",
        "mysql -u root -p<hunter2> shop",
        "sshpass -p '<hunter 2>' ssh host",
        "docker login -u jane -p <hunter2>",
        "machine a login b password <hunter22>",
        "aws configure set aws_secret_access_key <wJalrXUtnFEMI/K7MDENG>",
        "CREATE USER a IDENTIFIED BY '<sesame>';",
        "ALTER ROLE a WITH PASSWORD '<sesame>';",
        "define('DB_PASSWORD', '<sesame>');",
        'db.setPassword("<sesame>");',
        'requests.get(url, auth=("jane", "<sesame>"))',
        'password = "<open \\"2\\" sesame>"',
        "passphrase: <correct horse battery staple>",
        "The password is <Hunter2024x>, I think.",
        "PIN: <4821>",
    ],
)
def test_a_secret_in_its_usual_place(form):
    assert masked(re.sub("[<>]", "", form)) == re.sub("<.*>", MASK, form)


@pytest.mark.parametrize(
    ("kind", "form"),
    [
        ("ssn", "It is <536-22-1847>."),
        ("ssn", "SSN: <536221847>"),
        ("ssn", '{"social_security_number": "<536 22 1847>"}'),
        ("card", "exp 12/29, CVV <123>"),
        ("card", '{"cvc": "<1234>"}'),
        ("card", "the security code is <737>"),
    ],
)
def test_a_personal_number(kind, form):
    assert masked(re.sub("[<>]", "", form)) == re.sub("<.*>", f"[REDACTED:{kind}]", form)


@pytest.mark.parametrize(
    "ordinary",
    [
        "shape 512 512 1024", "W@x.reshape(3)", "y = A@B.weight + x@self.bias", "git@github.com:acme/repo.git",
        "2.5E+12345678", "password = _split_login(line)", "connect(password=password, token=self.token)",
        "password: str | None = None", 'api_key = os.environ["API_KEY"]', "API_KEY=${API_KEY}", "export TOKEN=$TOKEN",
        'api_key="your-api-key"', "password: {{ vault_password }}", "password: the password to log in with",
        '{"token": "Hello", "logprob": -0.1}', '{"key": "user_profile", "time_to_first_token": 530}', "PWD=/home/jane",
        "sorted(rows, key=itemgetter(1))", "http://host:8080/@jane", "const password = req.body.password;",
        "password_file=/run/secrets/db", 'getpass("Password: ")', "123-45-6789-01 000-12-3456", "10.1.2.3",
    ],
)  # fmt: skip
def test_ordinary_text_stays(ordinary):
    assert masked(ordinary) == ordinary


def test_ip_addresses_are_masked_on_request():
    found = masked("10.1.2.3:80, 2001:db8::1, 127.0.0.1, 1.2.3.4.5, 999.1.1.1", redact(detectors=["ip"]))
    assert found == "[REDACTED:ip]:80, [REDACTED:ip], 127.0.0.1, 1.2.3.4.5, 999.1.1.1"


def found_share(is_found):
    return sum(itertools.starmap(is_found, EXAMPLES)) / len(EXAMPLES)


def is_masked(before, number, redactor=None):
    return masked(f"{before}{number} today", *filter(None, [redactor])) == f"{before}[REDACTED:phone] today"


def test_the_librarys_examples_are_found():
    international = phonenumbers.PhoneNumberFormat.INTERNATIONAL
    assert (
        found_share(lambda _, __, number: is_masked("on ", phonenumbers.format_number(number, international)))
        > 0.99
    )
    assert found_share(lambda _, national, __: is_masked("phone: ", national)) > 0.98

    def in_its_region(region, national, _):
        return is_masked("on ", national, redact(detectors=["phone"], regions=[region]))

    assert found_share(in_its_region) > 0.9


def test_regions_say_which_national_forms_count():
    assert masked("on 612 34 56 78") == "on 612 34 56 78"
    assert is_masked("on ", "612 34 56 78", redact(regions=["es"]))
    assert not is_masked("on ", "(415) 555-0132", redact(regions=[]))
    with pytest.raises(ConfigError, match="regions: 'UK'"):
        redact(regions=["UK"])
