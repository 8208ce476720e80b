"""`bearertokenauth`: a token that a receiver requires, or that an exporter sends."""

from ...component.factory import Factory
from ...config.security import AuthenticatorSettings, HeaderValue, check_header_names


class BearerToken(AuthenticatorSettings, frozen=True):
    token: HeaderValue | None = None
    tokens: list[HeaderValue] = []
    filename: str | None = None
    scheme: HeaderValue = "Bearer"
    header: str = "Authorization"

    def __post_init__(self) -> None:
        check_header_names({self.header: ""})
        if sum(map(bool, (self.token, self.tokens, self.filename))) != 1 or not all(self.tokens):
            raise ValueError("set exactly one of token, tokens and filename, and leave none empty")

    def check_use(self, section: str, component: str) -> None:
        """Any component can."""


FACTORY = Factory(BearerToken, "tokens:Tokens")
