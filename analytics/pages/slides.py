"""Makes the report's findings into PowerPoint slides for the closing talk."""

import io
import zipfile

from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.slide import Slide
from pptx.util import Emu, Pt

from ..studies.results import Analysis
from .charts import as_png
from .drawing import INK
from .findings import report_findings

# All lengths are in points, on a slide of 16 to 9.
_WIDTH, _HEIGHT, _MARGIN = 960, 540, 40
_BODY_TOP, _TEXT_WIDTH = 110, 290
_BODY_HEIGHT = _HEIGHT - _BODY_TOP - _MARGIN
_CHART_LEFT = _TEXT_WIDTH + 1.5 * _MARGIN
# A chart is drawn narrow and then enlarged, so that its words can be read across a hall.
_DRAWN_WIDTH = 380
_LONG_ANSWER = 260
# The layout of python-pptx's default template with a title and a text without bullets.
_LAYOUT = 0


def as_slides(analysis: Analysis) -> bytes:
    """Return a title slide, and a slide for each finding with its caveats in the notes."""
    deck, wide = Presentation(), _WIDTH - 2 * _MARGIN
    deck.slide_width, deck.slide_height = Pt(_WIDTH), Pt(_HEIGHT)
    deck.core_properties.title, deck.core_properties.last_modified_by = "Findings", "Chairside"
    slide = deck.slides.add_slide(deck.slide_layouts[_LAYOUT])
    subtitle = "How the reviewing went. Brackets and lines in charts are 95% intervals."
    if analysis.audience != "public":
        subtitle += "\nConfidential: give the talk from the public version's slides."
    _write(slide, 0, analysis.venue, 40, (170, wide, 120))
    _write(slide, 1, subtitle, 20, (300, wide, 100))
    for finding in report_findings(analysis):
        slide = deck.slides.add_slide(deck.slide_layouts[_LAYOUT])
        size = 16 if len(finding.answer) > _LONG_ANSWER else 22
        _write(slide, 0, finding.question, 32, (_MARGIN, wide, 60))
        _write(slide, 1, finding.answer, size, (_BODY_TOP, _TEXT_WIDTH, _BODY_HEIGHT))
        _add_chart(slide, as_png(finding.chart, width=_DRAWN_WIDTH), finding.chart.title)
        if (result := finding.study.result) and (notes := slide.notes_slide.notes_text_frame):
            notes.text = f"Limits. {result.limits}"
    deck.save(saved := io.BytesIO())
    return _undated(saved)


def _write(slide: Slide, place: int, text: str, size: int, box: tuple[int, int, int]) -> None:
    """Fill a placeholder, and put it at the left margin with the top, width and height in `box`."""
    shape = list(slide.placeholders)[place]
    shape.left, shape.top, shape.width, shape.height = map(Pt, (_MARGIN, *box))
    shape.text_frame.text, shape.text_frame.vertical_anchor = text, MSO_ANCHOR.TOP
    for paragraph in shape.text_frame.paragraphs:
        paragraph.alignment = PP_ALIGN.LEFT
        for run in paragraph.runs:
            run.font.size, run.font.bold = Pt(size), place == 0
            run.font.color.rgb = RGBColor.from_string(INK.lstrip("#"))  # type: ignore[no-untyped-call]


def _add_chart(slide: Slide, png: bytes, description: str) -> None:
    picture = slide.shapes.add_picture(io.BytesIO(png), Pt(_CHART_LEFT), Pt(_BODY_TOP))
    room = Pt(_WIDTH - _CHART_LEFT - _MARGIN / 2), Pt(_BODY_HEIGHT)
    zoom = min(room[0] / picture.width, room[1] / picture.height)
    picture.width, picture.height = Emu(int(picture.width * zoom)), Emu(int(picture.height * zoom))
    picture.name = description


def _undated(archive: io.BytesIO) -> bytes:
    """Drop the time of writing from a zip file, so that the same analysis gives the same bytes."""
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile(undated := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(zipfile.ZipInfo(name), old.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()
