"""The `chairside` command."""

from importlib import import_module
from typing import Any

import click

from ..core.errors import ChairsideError, describe_fault

# Each command's module and summary. The module defines `<name>_command` and is imported only when
# the command runs, so that `--help` is instant and the web process never loads torch.
COMMANDS = {
    "demo": ("demo", "Write the reports of a simulated venue, with no network or account."),
    "inspect": ("inputs", "Show how an export is understood, and write a config file to edit."),
    "import": ("inputs", "Load an export into the lasting store."),
    "report": ("report", "Write the attention queue and a page for each submission."),
    "analyze": ("analyze", "Write the end-of-cycle analysis: rebuttal, conformity and agreement."),
    "train": ("models", "Train models on your own past venues."),
    "evaluate": ("models", "Measure models on past venues."),
    "pull": ("openreview", "Fetch a venue, or an area chair's own submissions, from OpenReview."),
    "serve": ("serve", "Run the live service: web, workers and scheduler."),
    "venue": ("admin", "Connect a venue to the service, and set its choices, roster and secret."),
    "hook": ("openreview", "Have OpenReview tell the service of each change at once."),
    "posting": ("openreview", "Preview, start or stop the reports in OpenReview's forums."),
    "digest": ("admin", "Preview or send the chairs' digests."),
    "link": ("admin", "Print a sign-in link for a chair."),
    "owner": ("admin", "Let someone add venues in the browser."),
    "upload": ("inputs", "Send exports to a service on another machine."),
    "status": ("admin", "Show what the service holds, has still to do, and has set aside."),
    "retry": ("admin", "Run the jobs that failed again."),
    "doctor": ("admin", "Check the database, broker, models, mail and OpenReview account."),
    "backup": ("admin", "Write a whole copy of the store and its key, even while it is in use."),
    "restore": ("admin", "Fill an empty home folder from a backup."),
    "purge": ("admin", "Delete all that the store holds about a venue."),
    "web": ("processes", "Run only the service's web process."),
    "worker": ("processes", "Run only a worker."),
    "scheduler": ("processes", "Run only the scheduler."),
}


class BadInput(click.ClickException):
    exit_code = 2


class LazyCommands(click.Group):
    """Imports a command only when it runs, and turns its errors into a message and status 2."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module_name, _ = COMMANDS[cmd_name]
        module = import_module(f".{module_name}", __package__)
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ChairsideError as error:
            raise BadInput(str(error)) from error
        except Exception as error:
            if (message := describe_fault(error)) is None:
                raise
            raise BadInput(message) from error


@click.group(cls=LazyCommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="chairside")
def main() -> None:
    """Chairside tells program chairs which submissions need them, and why."""
