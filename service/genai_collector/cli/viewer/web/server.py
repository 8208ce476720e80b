"""Serves the pages. They show prompts, so a request needs the token in its path and a `Host` that is ours."""

import asyncio
import ipaddress
import re
import secrets
import signal
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress

import click
from aiohttp import web

from ....config.addresses import LOOPBACK_OF, Address, listen_address
from ....net.http_server import serve_http
from ....net.listening import bind
from ....telemetry import logs
from ..index import Index
from ..loading import FileLoader, Follower
from ..service import Service
from .pages import POLICY, Pages

_HEADERS = {
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-DNS-Prefetch-Control": "off",
}


def serve(
    files: list[str],
    service: Service | None,
    listen: str | None,
    opens_browser: bool,
    on_attached: Callable[[], None] | None = None,
) -> None:
    """Until Ctrl-C or SIGTERM. `on_attached` runs in a thread, once the service's spans are being followed."""
    logs.configure("error", as_json=False)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        asyncio.run(
            _serve(files, service, listen_address(listen or "127.0.0.1:0"), opens_browser, on_attached)
        )


async def _serve(
    files: list[str],
    service: Service | None,
    address: Address,
    opens_browser: bool,
    on_attached: Callable[[], None] | None,
) -> None:
    index, token, sockets = Index(), secrets.token_urlsafe(24), bind(address, "the page")
    loader, follower = FileLoader(index, files), Follower(index, service) if service else None
    runner = await serve_http(_Guard(Pages(index, loader, follower), token, address.host).handle, sockets)
    url = f"http://{Address(address.host, sockets[0].getsockname()[1]).reachable}/{token}/"
    try:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(loader.run())
            if follower:
                tasks.create_task(follower.run())
                await follower.has_tried.wait()  # So that what is sent once the URL is out is seen.
            click.echo(f"Open {url}")
            click.echo(
                "Anyone who has this URL and can reach it can read the prompts. Ctrl-C stops.", err=True
            )
            if on_attached:
                await asyncio.to_thread(on_attached)
            if opens_browser:
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
            await asyncio.Event().wait()
    finally:
        await runner.cleanup()


class _Guard:
    def __init__(self, pages: Pages, token: str, host: str) -> None:
        self._pages, self._token, self._host = pages, token, host

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        token, slash, path = request.path[1:].partition("/")
        if not self._is_ours(request.headers.get("Host", "")):
            response = web.Response(status=403, text="the Host header does not name this server\n")
        elif not secrets.compare_digest(token.encode(errors="replace"), self._token.encode()):
            response = web.Response(status=403, text="open the whole URL that `genai-collector ui` printed\n")
        elif request.method not in ("GET", "HEAD"):
            response = web.Response(status=405, text="only GET is allowed\n", headers={"Allow": "GET, HEAD"})
        elif not slash:
            response = web.Response(status=307, headers={"Location": f"/{token}/"})
        else:
            response = await self._pages.answer(path, request.query)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        response.headers.update(_HEADERS)
        return response

    def _is_ours(self, header: str) -> bool:
        """A web page could have a name of its own resolve to us. The port may differ, as through a tunnel."""
        name = re.sub(r":\d+\Z", "", header.lower()).strip("[]")
        with suppress(ValueError):
            if ipaddress.ip_address(name).is_loopback or self._host in LOOPBACK_OF:
                return True
        return name in ("localhost", self._host.lower())
