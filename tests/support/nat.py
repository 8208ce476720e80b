"""A TCP relay that can forget its connections without closing them, as a NAT does."""

import socket
import threading
from contextlib import suppress

from .net import free_port


class Nat:
    def __init__(self, target_port):
        self.port = free_port()
        self._target_port = target_port
        self._listener = socket.create_server(("127.0.0.1", self.port))
        self._sockets = [self._listener]
        self._forgotten = set()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for each in self._sockets:
            _close(each)

    def forget_connections(self):
        self._forgotten.update(self._sockets)

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                try:
                    server = socket.create_connection(("127.0.0.1", self._target_port))
                except ConnectionError:
                    client.close()
                    continue
                self._sockets += (client, server)
                for pair in ((client, server), (server, client)):
                    threading.Thread(target=self._relay, args=pair, daemon=True).start()

    def _relay(self, source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if source not in self._forgotten:
                    sink.sendall(data)
        if source not in self._forgotten:
            _close(sink)


def _close(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
