"""Opens listening sockets, with errors that say which one and why."""

import errno
import socket

from ..config.addresses import Address
from ..config.errors import UserError


def bind(address: Address, purpose: str, shared: bool = False) -> list[socket.socket]:
    """Listen on every address of the host. With `shared`, other workers may join."""
    sockets: list[socket.socket] = []
    try:
        found = socket.getaddrinfo(address.host, address.port, type=socket.SOCK_STREAM)
        for family, host in dict.fromkeys((family, str(target[0])) for family, *_, target in found):
            port = sockets[0].getsockname()[1] if sockets else address.port
            try:
                sockets.append(
                    socket.create_server(
                        (host, port),
                        family=family,
                        reuse_port=shared,
                        backlog=1024,
                        dualstack_ipv6=host == "::",
                    )
                )
            except OSError as error:
                # `localhost` may name ::1 on a machine without IPv6.
                if len(found) == 1 or error.errno not in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
                    raise
    except OSError as error:
        for opened in sockets:
            opened.close()
        reason = "the port is already in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise UserError(f"cannot listen on {address} for {purpose}: {reason}") from None
    if not sockets:
        raise UserError(f"cannot listen on {address} for {purpose}: this machine does not have that address")
    return sockets


def claim_port(address: Address, purpose: str) -> Address:
    """Check that nobody listens on an address, and choose a port in place of port 0."""
    sockets = bind(address, purpose)
    port = sockets[0].getsockname()[1]
    for opened in sockets:
        opened.close()
    return Address(address.host, port)


def reaches(destination: Address, listener: Address) -> bool:
    """Whether a connection to `destination` would arrive at our own `listener`."""
    if destination.port != listener.port:
        return False
    targets, bound = _resolve(destination.host), _resolve(listener.host)
    if not bound.isdisjoint(("0.0.0.0", "::")):
        return any(map(_is_local, targets))
    return not bound.isdisjoint(
        {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(target, target) for target in targets
    )


def _resolve(host: str) -> set[str]:
    try:
        return {str(target[0]).removeprefix("::ffff:") for *_, target in socket.getaddrinfo(host, None)}
    except OSError, UnicodeError:
        return set()


def _is_local(host: str) -> bool:
    try:
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            probe.bind((host, 0))
    except OSError:
        return False
    return True
