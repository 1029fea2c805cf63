import pickle
import re

from support.factories import review, submission, venue

from chairside.workers.batch.parcels import pack


def test_a_venue_arrives_whole():
    whole = venue(submission("p1"), review(1, 6))
    assert pickle.loads(pack(whole)) == whole


def test_shared_records_stay_shared_and_other_types_go_their_usual_way():
    paper, pattern = submission("p1"), re.compile("a+")
    first, second, unpacked = pickle.loads(pack([paper, paper, pattern]))
    assert first is second
    assert (first, unpacked) == (paper, pattern)
