"""Freezes what a release stores, for `test_upgrade.py` to open with every later one.

    cd tests && python -m releases.freeze v2

Run it with the release's own code, in a folder that already holds a roster.csv and a venue.toml.
It needs PostgreSQL. All that it stores is made up.
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import pandas as pd
from sqlalchemy import delete
from support import exports, rebuttals, text_models
from support.conference import Conference, content
from support.factories import PLAIN_TEXT
from support.mailbox import Mailbox
from support.openreview import CHAIRS, VENUE, StandIn
from support.servers import PostgreSQL
from support.service import OPERATOR_SECRET, Service, cli, submit

from chairside.core.codec import digest
from chairside.core.store.schema import shelves
from chairside.model.evaluation.rebuttal.scorer_evaluation import TEST_COLUMNS
from chairside.plugin.chairs.links import venue_slug

KEY = "the key of the frozen stores"
CMT_VENUE = "Cmt2030"


def freeze(folder):
    os.environ.update(CHAIRSIDE_SECRET_KEY=KEY, CHAIRSIDE_WEBHOOK_SECRET=OPERATOR_SECRET)
    expected = {}
    with tempfile.TemporaryDirectory() as home:
        os.environ["CHAIRSIDE_HOME"] = home
        expected["model"] = train(folder / "model", Path(home))
        expected["sqlite"] = fill_store(folder, Path(home))
        pack(Path(home, "chairside.db").read_bytes(), folder / "sqlite.db.gz")
    with tempfile.TemporaryDirectory() as home, PostgreSQL() as server:
        url = server.new_database()
        os.environ.update(CHAIRSIDE_HOME=home, CHAIRSIDE_DATABASE_URL=url)
        expected["postgresql"] = fill_store(folder, Path(home))
        dump = subprocess.check_output([server.programs / "pg_dump", "--inserts", "-O", url])
        # Lines with a backslash are commands for psql, and no SQL.
        lines = (line for line in dump.splitlines(keepends=True) if not line.startswith(b"\\"))
        pack(b"".join(lines), folder / "postgresql.sql.gz")
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


def pack(data, path):
    path.write_bytes(gzip.compress(data, mtime=0))


def fill_store(folder, scratch):
    """Returns what a later release must still find in the store."""
    with StandIn() as openreview, Mailbox() as mailbox:
        os.environ.update(openreview.variables | mailbox.variables)
        with Service() as service:
            conference = hold_conference(openreview)
            cli("venue", "connect", VENUE, "--config", folder / "venue.toml")
            cli("venue", "roster", VENUE, folder / "roster.csv")
            cli("posting", "on", VENUE)
            import_cmt(service, scratch)
            service.settle()
            handled = act_as_chairs(service)
            for venue in (VENUE, CMT_VENUE):
                cli("venue", "analyze", venue)
                cli("digest", "send", venue)
            service.settle()
            expected = {
                "handled": handled,
                "digest_of_secret": digest(cli("venue", "secret", VENUE)),
                "ratings": {
                    thread.id: [thread.rating_before, thread.review.rating]
                    for venue in (VENUE, CMT_VENUE)
                    for thread in service.venue(venue).threads()
                },
            }
            # These two jobs are left pending.
            service.send(conference.revise(5, 1, rating=7))
            cli("digest", "send", VENUE)
            with service.store.writing() as connection:
                connection.execute(delete(shelves).filter_by(shelf="openreview_token"))
            service.store.compact()
    return expected


def hold_conference(openreview):
    conference = Conference(openreview).review_everything()
    conference.review(6, 3, 6, text="Fine by me.")
    conference.respond(1, 1)
    conference.revise(1, 1, rating=6)

    def reply(number, invitation, signer, readers, parent=None, **fields):
        forum, group = f"paper{number}", f"{VENUE}/Submission{number}"
        note = {"forum": forum, "replyto": parent or forum, "content": content(**fields)}
        note |= {"signatures": [signer.replace("P/", f"{group}/")], "readers": readers}
        openreview.edit(f"{group}/{invitation}", note)

    everyone, area_chair = ["everyone"], "P/Area_Chair_a1"
    reply(2, "-/Meta_Review", area_chair, everyone, metareview=PLAIN_TEXT, recommendation="Reject")
    reply(2, "-/Decision", CHAIRS, everyone, decision="Reject")
    reply(3, "-/Decision", CHAIRS, [CHAIRS], decision="Accept (Oral)")
    conference.submit(7)
    reply(7, "-/Withdrawal", "P/Authors", everyone, withdrawal_confirmation="Yes")
    # Version 1 stored these three by mistake.
    report = "Official_Review1/-/Great_or_Irresponsible_Reviewer_Report"
    reply(3, report, area_chair, [CHAIRS], "review31", rating=1, justification="Secret report")
    flag = "Official_Review2/-/Flag_Insufficient_Review"
    reply(3, flag, area_chair, [CHAIRS], "review32", flag=True, comment="Secret flag " * 30)
    answer = {"id": "recruit1", "forum": "recruit1", "readers": [VENUE]}
    answer["content"] = content(title="Recruit response", response="Yes")
    openreview.edit(f"{VENUE}/Reviewers/-/Recruitment", answer)
    return conference


def import_cmt(service, scratch):
    def reviews(name, *ratings):
        answers = ([f"{PLAIN_TEXT} Point {n}.", rating] for n, rating in enumerate(ratings))
        rows = exports.cmt_reviews(["Detailed comments", "Overall rating"], *answers)
        return exports.write_cmt(scratch / name, rows)

    papers = [
        ["Paper ID", "Paper Title", "Status", "Author Emails", "MetaReviewer Emails"],
        [1, "Paper 1", "Awaiting Decision", "cora@example.org", ""],
        [2, "Paper 2", "Accept", "author@example.org", "arun@example.org"],
    ]
    first = exports.write_cmt(scratch / "first" / "Papers.xls", papers)
    later = exports.write_cmt(scratch / "later" / "Papers.xls", [row[:3] for row in papers])
    now, before = reviews("Reviews.xls", 2, 9, 5, 8, 7, 7), reviews("Old.xls", 2, 9, 3, 8, 7, 6)
    venue = ("--venue", CMT_VENUE, "--as-of")
    cli("import", now, first, "--before", before, *venue, "2020-03-10")
    cli("import", later, *venue, "2020-03-11")
    roster = "email,role\npat@example.org,pc\ncora@example.org,pc\narun@example.org,ac\n"
    service.load_roster(roster, CMT_VENUE)


def act_as_chairs(service):
    """Arun stops his digests, and Pat handles some flags. Returns those."""
    pages, handled = f"/venues/{venue_slug(VENUE)}", []
    submit(service.browser("arun@example.org"), f"{pages}/digest", wanted="no")
    pat = service.browser("pat@example.org")
    for id in ("paper2", "paper6"):
        for flag in service.reports()[id].flags:
            form = {"reason": flag.reason.value, "evidence": flag.evidence, "handled": "yes"}
            assert submit(pat, f"{pages}/submission?id={id}", **form).status_code == 303
            handled.append([id, flag.reason.value])
    return handled


def train(model, scratch):
    """Trains all three parts of a tiny model. Returns a table, and what the model makes of it."""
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
    rows = list(rebuttals.history(4, seed=1))
    for seed, row in enumerate(rows):
        praises = int(row["rating"]) - 1
        row["text"] = text_models.review_text(praises, 9 - praises, seed)
    table = rebuttals.write_table(model.with_name("reviews.csv"), rows)
    cli("report", table, "--model", model, "--out", scratch / "out")
    return pd.read_csv(scratch / "out" / "reviews.csv")[["text_rating", "p_increase"]].to_dict(
        "list"
    )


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
