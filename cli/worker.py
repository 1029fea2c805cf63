"""`chairside worker`, which runs only a Celery worker."""

import click

from ..celery_config import DEFAULT_QUEUE, GPU_QUEUE
from ..core.logs import start_logging
from ..core.settings import load_settings
from ..workers.supervisor import end_with_supervisor
from ..workers.tasks import run_worker

_QUEUES = (DEFAULT_QUEUE, GPU_QUEUE)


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
    end_with_supervisor()
    settings = load_settings()
    start_logging(settings, f"worker {'+'.join(queues)}")
    run_worker(settings, queues)
