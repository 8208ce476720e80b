"""`oauth2client`: an exporter gets its tokens by OAuth 2's client credentials grant."""

from ...component.factory import Factory
from ...config.addresses import HttpUrl
from ...config.security import AuthenticatorSettings, ClientTls
from ...config.settings import PositiveSeconds, Seconds


class OAuthSettings(AuthenticatorSettings, frozen=True):
    token_url: HttpUrl
    client_id: str = ""
    client_secret: str = ""
    client_id_file: str | None = None
    client_secret_file: str | None = None
    scopes: list[str] = []
    endpoint_params: dict[str, str] = {}
    tls: ClientTls = ClientTls()
    timeout: PositiveSeconds = 10
    expiry_buffer: Seconds = 300

    def __post_init__(self) -> None:
        if not (self.client_id or self.client_id_file) or not (self.client_secret or self.client_secret_file):
            raise ValueError("client_id and client_secret, or their files, are required")


FACTORY = Factory(OAuthSettings, "authenticator:OAuthClient")
