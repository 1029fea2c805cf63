"""Opens the web process's port. `serve` does so too, and should load nothing heavy for it."""

import socket

from ...core.errors import ChairsideError


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        cause = f"Can't listen on {host}:{port}: {error.strerror}."
        raise ChairsideError(f"{cause} Choose another --port or --host.") from error
