"""Real processes share the work, and stop when they should."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest
from support.servers import wait_for

from chairside.core.errors import ChairsideError, InputError
from chairside.workers.pool import WorkerPool


def test_results_come_in_order_from_other_processes():
    with WorkerPool(jobs=2) as pool:
        pool.start_workers()
        results = list(pool.map("v", lambda tools, item: (item, os.getpid()), range(30)))

        def refuse(tools, item):
            raise InputError("model", "it is damaged", "Train it again.")

        with pytest.raises(ChairsideError, match=r"model: it is damaged. Train it again"):
            list(pool.map("v", refuse, [1]))
        with pytest.raises(ChairsideError, match="worker process died"):
            list(pool.map("v", lambda tools, item: os.kill(os.getpid(), signal.SIGKILL), [1]))
    assert [item for item, _ in results] == list(range(30))
    assert os.getpid() not in {pid for _, pid in results}


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


@pytest.mark.parametrize("stop", ["ctrl-c", "kill"])
def test_no_process_outlives_the_run(tmp_path, stop):
    """The script has no guard for `__main__`, as a user's may not."""
    (tmp_path / "script.py").write_text(
        textwrap.dedent("""
        import os, signal, time
        from chairside.workers.pool import WorkerPool

        # A shell's background job, such as a test run, inherits deafness to Ctrl-C.
        signal.signal(signal.SIGINT, signal.default_int_handler)

        def work(tools, item):
            # One write, so that two workers cannot interleave their lines.
            os.write(1, b"%d\\n" % os.getpid())
            time.sleep(600)

        try:
            with WorkerPool(jobs=2) as pool:
                pool.start_workers()
                list(pool.map("v", work, range(9)))
        except KeyboardInterrupt:
            pass
        """)
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, tmp_path / "script.py"], process_group=0, **pipes
    ) as run:
        workers = [int(run.stdout.readline()) for _ in range(2)]
        if stop == "kill":
            run.kill()
        else:
            os.killpg(run.pid, signal.SIGINT)
            assert (run.communicate(timeout=60)[1], run.returncode) == ("", 0)
        wait_for(lambda: not any(map(is_running, workers)), "the workers to stop")
