"""Opens the web process's port. `serve` does so too, and should load nothing heavy for it."""

import socket

from ...core.errors import ChairsideError
from ...core.settings import Settings


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        cause = f"Can't listen on {host}:{port}: {error.strerror}."
        raise ChairsideError(f"{cause} Choose another --port or --host.") from error


def address_of(listener: socket.socket, settings: Settings) -> str:
    """Return the public URL if it is set, and else the one at which this machine reaches us."""
    if settings.has_public_url:
        return settings.public_url
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
