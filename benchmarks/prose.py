"""What rendering a venue's reviews costs, and how many of their formulas become MathML.

python benchmarks/prose.py NOTES
"""

import sys
import time
from pathlib import Path

from chairside.analytics.pages.markdown import prose
from chairside.analytics.pages.markdown_spans import as_mathml, find_formulas
from chairside.workers.loading import load_venue


def main(notes: Path) -> None:
    reviews = [thread.review for thread in load_venue([notes], None)[0].threads()]
    texts = [section.text for review in reviews for section in review.sections]
    start = time.process_time()
    for text in texts:
        prose(text)
    milliseconds = 1000 * (time.process_time() - start) / len(reviews)
    print(f"{len(reviews):,} reviews, {milliseconds:.2f} ms of CPU each")
    converted = [bool(as_mathml(formula)) for text in texts for formula in find_formulas(text)]
    print(f"{sum(converted):,} of {len(converted):,} formulas became MathML")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
