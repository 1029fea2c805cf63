"""A small venue's report is mostly start-up, which every worker process pays for again."""

import subprocess
import sys

from chairside.workers.demo.simulation import write_simulated_cycle

SCRIPT = """
import sys
from chairside.cli.main import main
main(sys.argv[1:], standalone_mode=False)
print(*sys.modules)
"""
FOR_OTHER_INPUTS = {"bs4", "clevercsv", "openpyxl", "pypdf", "xlrd"}
FOR_THE_SERVICE = {"alembic", "celery", "flask", "openreview", "sqlalchemy.dialects.postgresql"}
FOR_STUDIES = {"pandas", "scipy.optimize", "scipy.stats", "sklearn", "statsmodels", "torch"}


def test_a_report_on_notes_loads_no_library_that_it_does_not_use(tmp_path):
    files = write_simulated_cycle(tmp_path, 6)
    arguments = ["report", files.notes, "--before", files.before, "--out", tmp_path / "out"]
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, *arguments], capture_output=True, text=True, check=True
    )
    loaded = set(done.stdout.splitlines()[-1].split())
    assert "jinja2" in loaded
    assert loaded & (FOR_OTHER_INPUTS | FOR_THE_SERVICE | FOR_STUDIES) == set()
