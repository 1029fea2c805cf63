import sys

import click

from ..core.settings import load_settings
from ..workers.doctor import examine

_COLOURS = {"ok": "green", "note": "yellow", "fault": "red"}


@click.command("doctor")
def doctor_command() -> None:
    """Check all that the service depends on. Exits with 1 if there is a fault."""
    has_fault = False
    for finding in examine(load_settings()):
        verdict = click.style(f"{finding.verdict:5}", fg=_COLOURS[finding.verdict])
        click.echo(f"{verdict}  {finding.part}: {finding.text}")
        has_fault |= finding.verdict == "fault"
    sys.exit(1 if has_fault else 0)
