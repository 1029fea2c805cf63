"""`chairside scheduler`, which runs only the scheduler."""

import click

from ..core.logs import start_logging
from ..core.settings import load_settings
from ..plugin.broker import create_celery
from ..workers.supervisor import end_with_supervisor


@click.command("scheduler")
def scheduler_command() -> None:
    """Run Celery beat, which has the workers look for due jobs. A second one does no harm."""
    end_with_supervisor()
    settings = load_settings()
    start_logging(settings, "scheduler")
    create_celery(settings).Beat(quiet=True).run()
