"""Freezes what a release stores, for `test_upgrade.py` to open with every later one.

    cd tests && python -m releases.freeze v3

Run it with the release's own code, in a folder that already holds a roster.csv and a venue.toml.
It needs PostgreSQL. All that it stores is made up.
"""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import pandas as pd
from sqlalchemy import text
from support import exports, rebuttals, text_models
from support.committee import field
from support.conference import Conference, content
from support.factories import PLAIN_TEXT
from support.mailbox import Mailbox
from support.openreview import CHAIRS, VENUE, StandIn
from support.servers import PostgreSQL
from support.service import OPERATOR_SECRET, PAGES, Service, cli, submit

from chairside.core.codec import digest
from chairside.model.evaluation.rebuttal import TEST_COLUMNS
from chairside.plugin.service.urls import venue_slug

from . import CMT_VENUE, KEY, NUMBERED_VENUE, ratings_in

ROSTER = "email,role\npat@example.org,pc\ncora@example.org,pc\narun@example.org,ac\n"


def freeze(folder):
    os.environ.update(CHAIRSIDE_SECRET_KEY=KEY, CHAIRSIDE_WEBHOOK_SECRET=OPERATOR_SECRET)
    expected = {}
    with tempfile.TemporaryDirectory() as home:
        os.environ["CHAIRSIDE_HOME"] = home
        expected["sqlite"] = fill_store(folder, Path(home))
        pack(Path(home, "chairside.db").read_bytes(), folder / "sqlite.db.gz")
        expected["model"] = train(folder, Path(home))
    with tempfile.TemporaryDirectory() as home, PostgreSQL() as server:
        url = server.new_database()
        os.environ.update(CHAIRSIDE_HOME=home, CHAIRSIDE_DATABASE_URL=url)
        expected["postgresql"] = fill_store(folder, Path(home))
        dump = subprocess.check_output([server.programs / "pg_dump", "--inserts", "-O", url])
        # Lines with a backslash are commands for psql, and no SQL.
        lines = (line for line in dump.splitlines(keepends=True) if not line.startswith(b"\\"))
        pack(b"".join(lines), folder / "postgresql.sql.gz")
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


def pack(data, path):
    path.write_bytes(gzip.compress(data, mtime=0))


def fill_store(folder, scratch):
    """Returns what a later release must still find in the store."""
    with StandIn() as openreview, Mailbox() as mailbox:
        os.environ.update(openreview.variables | mailbox.variables)
        with Service() as service:
            conference = hold_conference(openreview)
            cli("venue", "connect", VENUE)
            cli("venue", "roster", VENUE, folder / "roster.csv")
            cli("posting", "on", VENUE)
            service.settle()
            # The question "gossip" is declared confidential only after its answer was stored.
            cli("venue", "configure", VENUE, folder / "venue.toml")
            import_cmt(service, scratch, CMT_VENUE, "Further thoughts")
            import_cmt(service, scratch, NUMBERED_VENUE, "Q3")
            service.settle()
            pat, arun = service.browser("pat@example.org"), service.browser("arun@example.org")
            work_as_a_team(pat, arun)
            hold_meeting(pat)
            remind(pat, 2, send=True)
            service.settle()
            handled = handle_flags(service, pat)
            submit(arun, f"{PAGES}/digest", wanted="no")
            for venue in (VENUE, CMT_VENUE):
                cli("venue", "analyze", venue)
                cli("digest", "send", venue)
            service.settle()
            # A reminder, an edit and a digest are left pending.
            remind(pat, 4, send=True)
            service.send(conference.revise(5, 1, rating=7))
            cli("digest", "send", VENUE)
            expected = {
                "handled": handled,
                "draft": remind(arun, 6, send=False),
                "digest_of_secret": digest(cli("venue", "secret", VENUE)),
                "sessions": sessions(service, pat),
                "tables": {
                    venue: ratings_in(pat.get(f"/venues/{venue_slug(venue)}/reviews.csv").text)
                    for venue in (VENUE, CMT_VENUE, NUMBERED_VENUE)
                },
            }
            with service.store.writing() as connection:
                connection.execute(text("DELETE FROM key_values WHERE name = 'openreview_token'"))
            service.store.compact()
    return expected


def hold_conference(openreview):
    conference = Conference(openreview).review_everything()
    conference.respond(1, 1)
    conference.revise(1, 1, rating=6)
    conference.revise(2, 1, gossip=f"Secret gossip. {PLAIN_TEXT}")
    for number, reviewers in ((2, [1, 2, 3, 4]), (4, [1, 2, 3, 4]), (6, [1, 2, 3])):
        conference.staff(number, reviewers)

    def reply(number, invitation, signer, readers, **fields):
        forum, group = f"paper{number}", f"{VENUE}/Submission{number}"
        note = {"forum": forum, "replyto": forum, "content": content(**fields)}
        note |= {"signatures": [signer.replace("P/", f"{group}/")], "readers": readers}
        openreview.edit(f"{group}/{invitation}", note)

    everyone, area_chair = ["everyone"], "P/Area_Chair_a1"
    reply(3, "-/Meta_Review", area_chair, everyone, metareview=PLAIN_TEXT, recommendation="Accept")
    reply(3, "-/Decision", CHAIRS, [CHAIRS], decision="Accept (Oral)")
    conference.submit(7)
    reply(7, "-/Withdrawal", "P/Authors", everyone, withdrawal_confirmation="Yes")
    return conference


def import_cmt(service, scratch, venue, confidential):
    """Imports two days' exports, and only then hides a question, the decisions and the names."""

    def reviews(name, *ratings):
        questions = ["Detailed comments", "Overall rating", "Further thoughts"]
        answers = (
            [f"{PLAIN_TEXT} Point {n}.", rating, f"Secret thought {n}. {PLAIN_TEXT}"]
            for n, rating in enumerate(ratings)
        )
        return exports.write_cmt(scratch / name, exports.cmt_reviews(questions, *answers))

    papers = [
        ["Paper ID", "Paper Title", "Status", "Author Emails", "MetaReviewer Emails"],
        [1, "Paper 1", "Awaiting Decision", "cora@example.org", ""],
        [2, "Paper 2", "Accept (Spotlight)", "author@example.org", "arun@example.org"],
    ]
    first = exports.write_cmt(scratch / "first" / "Papers.xls", papers)
    later = exports.write_cmt(scratch / "later" / "Papers.xls", [row[:3] for row in papers])
    now, before = reviews("Reviews.xls", 2, 9, 5, 8, 7, 7), reviews("Old.xls", 2, 9, 3, 8, 7, 6)
    service.configure("show_names = true", venue)
    cli("import", now, first, "--before", before, "--venue", venue, "--as-of", "2020-03-10")
    cli("import", later, "--venue", venue, "--as-of", "2020-03-11")
    service.load_roster(ROSTER, venue)
    hidden = f'[form]\nconfidential = ["{confidential}"]'
    service.configure(f"decisions_released = false\nshow_names = false\n{hidden}", venue)


def post(browser, path, **fields):
    assert submit(browser, f"{PAGES}/{path}", **fields).status_code == 303, path


def work_as_a_team(pat, arun):
    def seen(browser, after):
        return field(browser.get(f"{PAGES}/submission?id=paper2").text, "seen", after)

    for browser, audience, note in (
        (pat, "program_chairs", "We lean to reject."),
        (arun, "area_chairs", "Check the proof."),
    ):
        version = seen(browser, f'name="audience" value="{audience}"')
        post(browser, "note?id=paper2", audience=audience, text=note, seen=version)
    owner = re.search(r'value="(\w+)">Arun', pat.get(f"{PAGES}/submission?id=paper2").text)[1]
    post(pat, "owner?id=paper2", owner=owner, seen=seen(pat, 'class="owner"'))
    post(arun, "ask?id=paper2", audience="program_chairs", text="May I add a reviewer?")
    post(arun, "ask?id=paper3", audience="program_chairs", text="Is this in scope?")
    question = field(pat.get(f"{PAGES}/submission?id=paper3").text, "ask")
    post(pat, "answer?id=paper3", ask=question, text="It is in scope.")


def hold_meeting(pat):
    page = pat.get(f"{PAGES}/worksheet").text
    post(pat, "worksheet/places", overall="3", seen=field(page, "seen", "worksheet/places"))
    no_call = field(page, "seen", "worksheet/call?")
    post(pat, "worksheet/call?id=paper4", label="Accept (Oral)", text="Well done.", seen=no_call)
    post(pat, "worksheet/call?id=paper1", label="Reject", text="Too early.", seen=no_call)


def remind(browser, number, send):
    """Drafts a reminder for one submission's missing review. Returns the draft's address."""
    page = browser.get(f"{PAGES}/chase?list=late-reviews&by=paper").text
    rows = (row for row in page.split("<tr") if f"Study number {number}" in row)
    (key,) = {key for row in rows for key in re.findall(r'name="debt" value="(\w+)"', row)}
    draft = submit(browser, f"{PAGES}/chase/draft?list=late-reviews", debt=key).location
    if send:
        submit(browser, draft, action="send", subject="Late", message="Please: [submissions]")
    return draft


def handle_flags(service, pat):
    handled = []
    for flag in service.reports()["paper2"].flags:
        form = {"reason": flag.reason.value, "evidence": flag.evidence, "handled": "yes"}
        post(pat, "submission?id=paper2", **form)
        handled.append(["paper2", flag.reason.value])
    return handled


def sessions(service, pat):
    """The cookie of a session that goes on, and a copy of the cookie of one that was ended."""
    name, cora = service.app.config["SESSION_COOKIE_NAME"], service.browser("cora@example.org")
    ended = cora.get_cookie(name).value
    assert submit(cora, "/sign-out").status_code == 303
    return {"name": name, "open": pat.get_cookie(name).value, "ended": ended, "at": time.time()}


def train(folder, scratch):
    """Trains all three parts of a tiny model. Returns what it makes of the folder's table."""
    model = scratch / "model"
    vectors = text_models.write_glove(scratch / "glove.txt", width=4)
    texts = text_models.write_past_venue(scratch / "texts.csv")
    history = rebuttals.write_table(scratch / "history.csv", rebuttals.history(60))
    # The manifest records the vectors' path, so it is given without this machine's folders.
    with chdir(scratch):
        cli("train", "text", texts, "--vectors", vectors.name, "--out", model)
    cli("train", "scorers", history, "--labels", write_labels(scratch), "--out", model)
    cli("train", "rebuttal", history, "--model", model, "--out", model)
    for list_of_files in model.glob(".chairside-*"):
        list_of_files.unlink()
    shutil.make_archive(folder / "model", "xztar", scratch, model.name)
    rows = list(rebuttals.history(4, seed=1))
    for seed, row in enumerate(rows):
        praises = int(row["rating"]) - 1
        row["text"] = text_models.review_text(praises, 9 - praises, seed)
    table = rebuttals.write_table(folder / "reviews.csv", rows)
    cli("report", table, "--model", model, "--out", scratch / "out")
    figures = pd.read_csv(scratch / "out" / "reviews.csv")
    return figures[["text_rating", "p_increase"]].to_dict("list")


def write_labels(scratch):
    tags = ["EXP-NEG", "CLA-NEG", "NOV-NEG", "DAT-NEG", "PDI-NEG", "MET-NEG", "CLA-POS", "INT-NEU"]
    rows = [
        {
            "text": f"The {text_models.PARTS[row % 6]} is {'clear' if row % 2 else 'poor'}.",
            "score": 1 + 4 * (row % 2),
            "better": f"The {text_models.PARTS[row % 6]} is clear.",
            "worse": f"The {text_models.PARTS[row % 6]} is poor.",
            "tags": tags[row % 8],
            "source": "made up",
            "split": "train",
        }
        for row in range(56)
    ]
    (folder := scratch / "labels").mkdir()
    for name, columns in TEST_COLUMNS.items():
        pd.DataFrame(rows)[[*columns, "split"]].to_csv(folder / f"{name}.csv.gz", index=False)
    return folder


if __name__ == "__main__":
    freeze(Path(__file__).resolve().with_name(sys.argv[1]))
