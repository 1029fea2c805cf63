"""Every format that Chairside reads. A new one is a `FormatReader` and a line here."""

from ..importers.assignments_stray import StrayAssignments
from ..importers.easychair.reader import EasyChair
from ..importers.format_reader_format_reader import FormatReader
from ..importers.hotcrp.reader import HotCrp
from ..importers.openreview_tables import OpenReviewTables
from ..importers.peerread import PeerRead
from ..importers.table import PlainTable
from .dispatch_platforms import Cmt, OpenReviewNotes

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
