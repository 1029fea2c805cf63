import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import requests
from support.servers import free_port

from chairside.workers.demo.simulation import write_simulated_cycle


@pytest.mark.parametrize("submissions", [1, 9])
def test_a_venue_too_small_for_all_examples_is_still_written(tmp_path, submissions):
    files = write_simulated_cycle(tmp_path, submissions, seed=3)
    assert "Gradient Agreement" in files.notes.read_text()
    assert files.phrases.read_text() == "submission_id,phrase\n"


def sign_in(link):
    """Return the session of whoever follows the link, and the address of their venue's pages."""
    browser = requests.Session()
    token = re.search(r'name="csrf_token" value="([^"]+)"', browser.get(link, timeout=120).text)
    return browser, browser.post(link, {"csrf_token": token[1]}, timeout=120).url


@pytest.mark.slow
def test_the_live_demo_signs_in_three_chairs_and_leaves_the_users_home_alone(tmp_path):
    theirs = tmp_path / "theirs"
    variables = {
        "CHAIRSIDE_HOME": str(theirs),
        "CHAIRSIDE_DATABASE_URL": f"sqlite:///{theirs}.db",
        "CHAIRSIDE_PUBLIC_URL": "https://chairs.example.org",
    }
    arguments = ["demo", "--serve", "--port", str(port := free_port()), "--submissions", "20"]
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "chairside", *arguments],
        env=os.environ | variables,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        text=True,
    ) as demo:
        try:
            printed = "".join(demo.stdout.readline() for _ in range(7))
            links = re.findall(rf"http://127.0.0.1:{port}/sign-in/\S+", printed)
            chairs = [sign_in(link) for link in links]
            queues = [browser.get(f"{pages}submissions.csv").text for browser, pages in chairs]
            assert [queue.count("sim000") for queue in queues] == [20, 20, 10]
            analysis = [browser.get(f"{pages}analysis").ok for browser, pages in chairs]
            assert analysis == [True, False, False]
            browser, pages = chairs[2]
            assert re.search(
                r"sim00001,area_chair,.*,meta_review,.*,1\.5\b",
                browser.get(f"{pages}chase.csv").text,
            )
            showcase = browser.get(f"{pages}submission?id=sim00001").text
            assert "movement pruning" in showcase
            assert "openreview.net" not in showcase
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0
    assert not Path(re.search(r"CHAIRSIDE_HOME=(\S+)", printed)[1]).exists()
    assert list(tmp_path.iterdir()) == []
