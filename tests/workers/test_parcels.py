import pickle
import re
import sys

from support.factories import review, submission, venue

from chairside.core.records import Section
from chairside.workers.parcels import pack


def test_a_venue_arrives_whole():
    whole = venue(submission("p1"), review(1, 6))
    assert pickle.loads(pack(whole)) == whole


def test_shared_records_stay_shared_and_other_types_go_their_usual_way():
    paper, pattern = submission("p1"), re.compile("a+")
    first, second, unpacked = pickle.loads(pack([paper, paper, pattern]))
    assert first is second
    assert (first, unpacked) == (paper, pattern)


def test_a_text_that_was_sent_takes_no_more_memory_than_before():
    section = Section("Summary", "The bound is α. " * 100)
    size = sys.getsizeof(section.text)
    assert pickle.loads(pack(section)) == section
    assert sys.getsizeof(section.text) == size
