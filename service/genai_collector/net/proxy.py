"""`HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY`, in either letter case, read once for both transports."""

import ipaddress
import urllib.request
from contextlib import suppress

from ..config.addresses import Address


def proxy_for(address: Address, uses_tls: bool) -> str | None:
    proxies = urllib.request.getproxies_environment()
    proxy = proxies.get("https" if uses_tls else "http")
    if not proxy or _is_exempt(address, proxies):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_exempt(address: Address, proxies: dict[str, str]) -> bool:
    if address.host == "localhost" or urllib.request.proxy_bypass_environment(str(address), proxies):  # type: ignore[attr-defined]
        return True
    for network in ("127.0.0.0/8", "::1", *proxies.get("no", "").split(",")):
        with suppress(ValueError):
            if ipaddress.ip_address(address.host) in ipaddress.ip_network(network.strip(), strict=False):
                return True
    return False
