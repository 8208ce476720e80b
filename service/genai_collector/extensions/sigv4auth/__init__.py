"""`sigv4auth`: an exporter signs its requests for AWS."""

from importlib.util import find_spec

from ...component.factory import Factory
from ...config.security import AuthenticatorSettings
from ...config.settings import Settings


class AssumeRole(Settings, frozen=True):
    arn: str
    session_name: str = "genai-collector"
    sts_region: str = ""
    external_id: str = ""


class SigV4Settings(AuthenticatorSettings, frozen=True):
    # Both are otherwise read from the destination's host name.
    region: str = ""
    service: str = ""
    assume_role: AssumeRole | None = None

    def check_use(self, section: str, component: str) -> None:
        if component not in ("otlp_http", "otlphttp", "headers_setter"):
            raise ValueError("it signs only what the otlp_http exporter sends")
        if not find_spec("botocore"):
            raise ValueError("it needs botocore; run pip install '.[aws]' in a checkout")


FACTORY = Factory(SigV4Settings, "authenticator:SigV4")
