"""Times the service on a venue, with the embedded defaults and everything on loopback.

    python benchmarks/service.py ../shared/data/venues/iclr2024
    python benchmarks/service.py ../shared/data/venues/iclr2024 --submissions 20000

The unit is the time that the commit `--against` takes for `report` on the same input. With
`--submissions`, the venue is cut or repeated to that size.
"""

import argparse
import gzip
import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import requests
from report import check_out, edit, resize

from chairside.core.db.database import Store
from chairside.core.db.jobs import REPORTING, JobKind, backlog
from chairside.core.db.venues import count_submissions
from chairside.core.settings import load_settings
from chairside.plugin.service.stored_reports import count_reports
from chairside.plugin.service.urls import venue_slug

VENUE, CHAIR = "Benchmark", "chair@example.org"
ROSTER = f"email,role,aliases\n{CHAIR},program_chair,~Program_Chair1\n"
CHAIRSIDE = [sys.executable, "-P", "-m", "chairside"]
_SECONDS_TO_ASK = 10


def chairside(*arguments, **variables):
    done = subprocess.run(
        [*CHAIRSIDE, *arguments], env=os.environ | variables, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def seconds(work, *arguments, **keywords):
    start = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - start


def wait_until(condition):
    while not condition():
        time.sleep(0.2)


@contextmanager
def largest(measure, pause):
    """Measure again and again in a thread. The list that this yields holds the largest value."""
    peak, done = [0], threading.Event()

    def watch():
        while not done.wait(pause):
            peak[0] = max(peak[0], measure())

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()


def memory_of_children():
    """Where the system can tell, pages that processes share are counted once."""
    total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            memory = child.memory_full_info()
            total += getattr(memory, "pss", memory.rss)
    return total


class Service:
    def __init__(self, store, log):
        self.store, self.log, self.browser = store, log, requests.Session()
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    @contextmanager
    def running(self):
        """Start `serve`, and wait until its workers have loaded their models."""
        with self.log.open("w") as log:
            command = [*CHAIRSIDE, "serve", "--port", str(self.port)]
            process = subprocess.Popen(command, stdout=log, stderr=log)
        try:
            wait_until(lambda: process.poll() is not None or self._has_started())
            self.browser.get(f"{self.url}/healthz").raise_for_status()
            yield
        finally:
            process.terminate()
            process.wait()

    def sign_in(self):
        link = chairside("link", CHAIR, CHAIRSIDE_PUBLIC_URL=self.url).strip()
        token = re.search(r'name="csrf_token" value="([^"]+)"', self.browser.get(link).text)[1]
        self.browser.post(link, data={"csrf_token": token}).raise_for_status()

    def fetch(self, page):
        response = self.browser.get(f"{self.url}/venues/{venue_slug(VENUE)}/{page}")
        if response.status_code != 200 or "sign-in" in response.url:
            sys.exit(f"The page {page!r} was refused.")

    def save(self):
        """Take the lock for writing, as a chair's save does."""
        with self.store.writing():
            pass

    def read(self, function, *arguments):
        with self.store.reading() as connection:
            return function(connection, *arguments)

    def has_done(self, kinds):
        rows = self.read(backlog)
        if any(row.set_aside for row in rows):
            sys.exit(f"A job has failed:\n{self.log.read_text()[-3000:]}")
        return not any(row.pending for row in rows if row.kind in kinds)

    def _has_started(self):
        log = self.log.read_text()
        return 0 < log.count('"worker --queue') == log.count('"working"')


def measure(service, notes, later, options):
    """Return the seconds that each step took."""
    taken = {}
    with service.running():
        service.sign_in()
        start = time.perf_counter()
        chairside("import", notes, "--venue", VENUE, *options)
        taken["The import has ended"] = time.perf_counter() - start
        submissions = service.read(count_submissions, VENUE)
        wait_until(lambda: service.read(count_reports, VENUE) >= submissions)
        taken["Every submission is listed"] = time.perf_counter() - start
        wait_until(lambda: service.has_done(REPORTING))
        taken["Every report is complete"] = time.perf_counter() - start
        # The last report asks for the analysis a moment after its own job is done.
        time.sleep(_SECONDS_TO_ASK)
        wait_until(lambda: service.has_done(JobKind))
        taken["The analysis is made too"] = time.perf_counter() - start

        start = time.perf_counter()
        chairside("import", later, "--venue", VENUE, *options)
        wait_until(lambda: service.has_done(JobKind))
        taken["An export with 1% of reviews edited is worked off"] = time.perf_counter() - start
    with service.running():
        taken["The first page after a restart"] = seconds(service.fetch, "")
        taken["reviews.csv"] = seconds(service.fetch, "reviews.csv")
    return taken


def unpacked_size(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        return file.seek(0, os.SEEK_END)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("venue", type=Path, help="a folder with notes.jsonl.gz and before.*")
    parser.add_argument("--submissions", type=int)
    parser.add_argument("--against", metavar="COMMIT", default="0ccc8ab")
    arguments = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("CHAIRSIDE_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in ("input", "later", "old"):
            (folder / name).mkdir()
        notes = arguments.venue / "notes.jsonl.gz"
        before = next(arguments.venue.glob("before.*"), None)
        if arguments.submissions:
            notes, before = resize(notes, before, arguments.submissions, folder / "input")
        later, options = edit(notes, folder / "later"), ["--before", before] if before else []

        old = check_out(arguments.against, folder / "old")
        variables = {"PYTHONPATH": str(old), "CHAIRSIDE_HOME": str(old / "home")}
        unit = seconds(chairside, "report", notes, "--out", old / "out", *options, **variables)

        os.environ["CHAIRSIDE_HOME"] = str(folder / "home")
        (roster := folder / "roster.csv").write_text(ROSTER)
        (config := folder / "venue.toml").touch()
        chairside("venue", "configure", VENUE, config)
        chairside("venue", "roster", VENUE, roster)
        with Store(load_settings().store_url()) as store:
            service = Service(store, folder / "log")
            with (
                largest(memory_of_children, pause=1) as memory,
                largest(lambda: seconds(service.save), pause=0.1) as wait,
            ):
                taken = measure(service, notes, later, options)
        stored = sum(file.stat().st_size for file in (folder / "home").glob("*.db*"))
        given = sum(map(unpacked_size, filter(None, (notes, before))))

    print(f"One unit is {unit:.1f} s, on {os.cpu_count()} cores.")
    for step, time_taken in taken.items():
        print(f"{step:52}{time_taken:8.2f} s{time_taken / unit:8.3f} units")
    print(f"{'The longest wait of a save':52}{wait[0]:8.2f} s")
    print(f"{'The peak memory of all processes':52}{memory[0] / 1e9:8.2f} GB")
    print(f"{'The store':52}{stored / 1e6:8.0f} MB{stored / given:7.1f} times its input")


if __name__ == "__main__":
    main()
