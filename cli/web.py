"""`chairside web`, which runs only the web process."""

import socket

import click

from ..core.logs import start_logging
from ..core.settings import load_settings
from ..plugin.web.app import run_web
from ..plugin.web.listening import listen
from ..workers.supervisor import end_with_supervisor
from . import common


@click.command("web")
@common.host
@common.port
@click.option("--fd", type=int, help="Use this open socket, and not --host and --port.")
def web_command(host: str, port: int, fd: int | None) -> None:
    """Run the receivers and the pages. Any number of these can share a database."""
    end_with_supervisor()
    settings = load_settings()
    start_logging(settings, "web")
    with listen(host, port) if fd is None else socket.socket(fileno=fd) as listener:
        run_web(settings, listener)
