"""Signature Version 4, with credentials from botocore's usual places."""

import asyncio
import re
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import AssumeRoleCredentialFetcher, DeferredRefreshableCredentials
from botocore.exceptions import BotoCoreError, ClientError
from botocore.session import Session

from ...component.authentication import Authenticator, NoCredentials, Outgoing
from ...component.host import Host
from . import SigV4Settings

_AWS_HOST = re.compile(r"(?P<service>[a-z]+)[\w-]*\.(?P<region>[a-z]+(?:-[a-z]+)+-\d)\.amazonaws\.com")


class SigV4(Authenticator):
    def __init__(self, settings: SigV4Settings, host: Host) -> None:
        self._settings = settings
        self._credentials: Any = None

    async def authorize(self, request: Outgoing) -> None:
        # Finding or renewing credentials may wait for the network.
        await asyncio.to_thread(self._sign, request)

    def _sign(self, request: Outgoing) -> None:
        named = _AWS_HOST.match(urlsplit(request.url).hostname or "")
        service = self._settings.service or (named and named["service"])
        region = self._settings.region or (named and named["region"])
        if not service or not region:
            raise NoCredentials("sigv4auth needs its region and service for this destination")
        try:
            self._credentials = self._credentials or self._find_credentials(region)
            frozen = self._credentials.get_frozen_credentials()
        except (BotoCoreError, ClientError) as error:
            raise NoCredentials(f"AWS gave no credentials ({type(error).__name__})") from None
        signed = AWSRequest("POST", request.url, request.headers, request.body)
        SigV4Auth(frozen, service, region).add_auth(signed)
        request.headers.update({name.lower(): value for name, value in signed.headers.items()})

    def _find_credentials(self, region: str) -> Any:
        session, role = Session(), self._settings.assume_role
        if not (own := session.get_credentials()):
            raise NoCredentials("no AWS credentials were found")
        if not role:
            return own
        options = {"RoleSessionName": role.session_name} | (
            {"ExternalId": role.external_id} if role.external_id else {}
        )
        client = partial(session.create_client, region_name=role.sts_region or region)
        fetcher = AssumeRoleCredentialFetcher(client, own, role.arn, options)
        return DeferredRefreshableCredentials(fetcher.fetch_credentials, "assume-role")
