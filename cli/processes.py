"""`chairside web`, `worker` and `scheduler`, which each run one process of the service.

Each imports its libraries only when it runs, so that no process holds those of the others.
"""

import socket

import click

from ..celery_config import DEFAULT_QUEUE, GPU_QUEUE
from ..core.logs import start_logging
from ..core.settings import Settings, load_settings
from ..workers.supervisor import end_with_supervisor, listen
from . import common

_QUEUES = (DEFAULT_QUEUE, GPU_QUEUE)


@click.command("web")
@common.host
@common.port
@click.option("--fd", type=int, help="Use this open socket, and not --host and --port.")
def web_command(host: str, port: int, fd: int | None) -> None:
    """Run the receivers and the pages. Any number of these can share a database."""
    from ..plugin.web.app import run_web

    settings = _start("web")
    with listen(host, port) if fd is None else socket.socket(fileno=fd) as listener:
        run_web(settings, listener)


@click.command("worker")
@click.option(
    "--queue",
    "queues",
    type=click.Choice(_QUEUES),
    multiple=True,
    default=_QUEUES,
    help="gpu runs the models, on the CPU if need be, and default the rest. By default both.",
)
def worker_command(queues: tuple[str, ...]) -> None:
    """Run a Celery worker. Each queue needs at least one."""
    from ..workers.tasks import run_worker

    run_worker(_start(f"worker {'+'.join(queues)}"), queues)


@click.command("scheduler")
def scheduler_command() -> None:
    """Run Celery beat, which has the workers look for due jobs. A second one does no harm."""
    from ..plugin.broker import create_celery

    create_celery(_start("scheduler")).Beat(quiet=True).run()


def _start(name: str) -> Settings:
    """Tie this process to its supervisor, start its log, and return the settings."""
    end_with_supervisor()
    settings = load_settings()
    start_logging(settings, name)
    return settings
