"""Every format that Chairside reads. A new one is a `FormatReader` and a line here."""

from ..inputs.assignments.stray import StrayAssignments
from ..inputs.formats.easychair.conference_data import EasyChair
from ..inputs.formats.format_reader import FormatReader
from ..inputs.formats.hotcrp.downloads import HotCrp
from ..inputs.formats.openreview_tables import OpenReviewTables
from ..inputs.formats.peerread import PeerRead
from ..inputs.formats.plain_table import PlainTable
from .platforms import Cmt, OpenReviewNotes

# A file goes to the first that recognises it. The last two are the least choosy.
READERS: tuple[type[FormatReader], ...] = (
    StrayAssignments,
    HotCrp,
    EasyChair,
    PeerRead,
    OpenReviewTables,
    Cmt,
    PlainTable,
    OpenReviewNotes,
)

WHAT_IS_READ = (
    "Give OpenReview notes as JSON or JSON Lines, an export of CMT, HotCRP or EasyChair as it "
    "was downloaded, PeerRead's files, or a table of your own with submission_id and rating."
)
