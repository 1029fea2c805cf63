"""How much memory does a very large CMT export take to read? Its reviews are simulated.

PYTHONPATH=tests python benchmarks/cmt_memory.py [--reviews N]
"""

import random
import resource
import sys
import tempfile
import time
from pathlib import Path

import click
from support.exports import cmt_reviews, read, write_cmt

ASPECTS = ("Significance", "Novelty", "Technical quality", "Experiments", "Clarity", "Confidence")
QUESTIONS = [
    "[Summary] Summarize the paper.",
    "[Detailed comments] Describe its strengths and weaknesses.",
    "[Questions for authors]",
    "Confidential comments to the chairs",
    *(f"[{aspect}] Choose one.#" for aspect in ASPECTS),
    "Overall score#",
]
WORDS_PER_ANSWER = (80, 380, 60, 20)
# The apostrophe makes Python keep two bytes a character, as it must for most real reviews.
WORDS = "the authors’ method results are not clear and baseline proof strong of a paper".split()  # noqa: SIM905


def rows(count):
    chance = random.Random(0)
    yield cmt_reviews(QUESTIONS)[0]
    for index in range(count):
        paper, number, person = index // 4 + 1, index % 4 + 1, chance.randrange(count // 5 + 1)
        date = f"3/{chance.randint(1, 28)}/2030 6:{index % 60:02}:{person % 60:02} PM -08:00"
        row = [paper, f"Paper {paper}", f"Given{person} Family", f"p{person}@example.org", number]
        row += [date, date, *(" ".join(chance.choices(WORDS, k=k)) for k in WORDS_PER_ANSWER)]
        for value in chance.choices(range(1, 7), k=len(ASPECTS) + 1):
            row += [f"The label of option {value}, which is about as long as real ones are", value]
        yield row


@click.command(help=__doc__)
@click.option("--reviews", default=80_000, show_default=True)
def main(reviews):
    with tempfile.TemporaryDirectory() as folder:
        path = write_cmt(Path(folder, "Reviews.xls"), rows(reviews))
        megabytes, start = path.stat().st_size / 1e6, time.process_time()
        venue, _ = read(path)
    seconds = time.process_time() - start
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
    count = sum(1 for _ in venue.threads())
    print(f"{count:,} reviews, {megabytes:.0f} MB file: {seconds:.0f} CPU s, {peak:.0f} MB peak")


if __name__ == "__main__":
    main()
