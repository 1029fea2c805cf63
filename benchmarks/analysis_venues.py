"""Conformity at real venues, and the README's chart of the last one.

    python benchmarks/analysis_venues.py FOLDER... [--chart FILE.svg]

Each folder holds notes.jsonl.gz and a file called before.*.
"""

from pathlib import Path
from xml.etree import ElementTree

import click

from chairside.analytics.analysis.charts import draw
from chairside.analytics.analysis.statements import in_sentence
from chairside.analytics.studies import changes, conformity
from chairside.analytics.studies.common.frames import Cycle
from chairside.analytics.studies.common.text_findings import measure_texts
from chairside.workers.batch.loading import load_venue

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
        cycle = Cycle(venue, measure_texts(()))
        result = conformity.study(cycle)
        figures = changes.moves(cycle).figures | result.figures
        cells = (in_sentence(figures[name]) for name in COLUMNS)
        print(f"| {folder.name} | {' | '.join(cells)} |")
    if chart:
        chart.write_text(standalone(draw(result.tables[0])), encoding="utf-8")


def standalone(inline):
    """An image has no page around it to give it a typeface, a margin or a background."""
    svg = ElementTree.fromstring(inline)
    _, _, width, height = map(float, svg.get("viewBox").split())
    box = {"x": "-12", "y": "-12", "width": f"{width + 24:g}", "height": f"{height + 24:g}"}
    svg.insert(0, ElementTree.Element("rect", box, fill="#fff"))
    svg.set("viewBox", " ".join(box.values()))
    svg.set("width", box["width"])
    svg.set("xmlns", "http://www.w3.org/2000/svg")
    svg.set("font-family", "Helvetica, Arial, sans-serif")
    return ElementTree.tostring(svg, encoding="unicode") + "\n"


if __name__ == "__main__":
    main()
