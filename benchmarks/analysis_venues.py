"""Conformity at real venues, and the manual's chart of the last one.

    python benchmarks/analysis_venues.py FOLDER... [--chart FILE.svg]

Each folder holds notes.jsonl.gz and a file called before.*.
"""

from pathlib import Path

import click

from chairside.analytics.pages.charts import as_svg
from chairside.analytics.pages.findings import in_sentence
from chairside.analytics.studies import peer_influence, score_changes
from chairside.analytics.studies.frames import CycleFrames, measure_texts
from chairside.workers.loading import load_venue

COLUMNS = {
    "increase": "Up",
    "decrease": "Down",
    "keep": "Kept",
    "toward": "Toward",
    "away": "Away",
    "toward_share": "Share toward",
    "toward_share_shuffled": "Shuffled",
    "peer_effect": "`peer_effect`",
}


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=Path)
@click.option("--chart", type=Path)
def main(folders, chart):
    print(f"| Venue | {' | '.join(COLUMNS.values())} |\n" + "|---" * (len(COLUMNS) + 1) + "|")
    for folder in folders:
        venue, _ = load_venue([folder / "notes.jsonl.gz"], next(folder.glob("before.*")))
        cycle = CycleFrames(venue, measure_texts(()))
        result = peer_influence.study_conformity(cycle)
        figures = score_changes.study_moves(cycle).figures | result.figures
        cells = (in_sentence(figures[name]) for name in COLUMNS)
        print(f"| {folder.name} | {' | '.join(cells)} |")
    if chart:
        chart.write_bytes(as_svg(result.tables[0], venue.name))


if __name__ == "__main__":
    main()
