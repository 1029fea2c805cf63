"""Temporary folders: a killed run's are removed, and a living run's are left alone."""

import subprocess
import sys
from contextlib import contextmanager

from support.service import cli

from chairside.core.temp_folders import scratch_folder
from chairside.workers.output_folder import staged_output

HOLDER = """
import sys
from pathlib import Path
from chairside.core.temp_folders import scratch_folder

with scratch_folder(Path(sys.argv[1])) as folder:
    (folder / "review.txt").write_text("confidential")
    print("ready", flush=True)
    input()
"""


@contextmanager
def run_that_is_killed(parent):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER, parent], **pipes) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            yield
        finally:
            process.kill()


def publish_nothing(folder):
    with staged_output(folder, "report"):
        pass


def test_another_runs_folder_is_removed_only_once_it_has_died(tmp_path):
    with run_that_is_killed(tmp_path):
        publish_nothing(tmp_path)
        assert list(tmp_path.rglob("review.txt"))
    publish_nothing(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [".chairside-report.json"]


def test_one_process_can_hold_several_folders(tmp_path):
    (tmp_path / ".unfinished-without-a-lock").mkdir()
    with scratch_folder(tmp_path) as first, scratch_folder(tmp_path) as second:
        assert set(tmp_path.glob("*/")) == {first, second}
        assert first.stat().st_mode & 0o077 == 0
    assert list(tmp_path.iterdir()) == []


def test_an_abandoned_upload_goes_when_the_store_is_next_opened(home):
    with run_that_is_killed(home):
        pass
    cli("status")
    assert list(home.glob(".unfinished-*")) == []
