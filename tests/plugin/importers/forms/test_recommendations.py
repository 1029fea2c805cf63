import pytest

from chairside.core.config import VenueConfig
from chairside.plugin.importers.decisions import recommends_acceptance

FOR = [
    "Accept (Poster)",
    "Weak accept",
    "WeakAccept",
    "accept?",
    "4: Borderline accept",
    "Borderline (lean to accept)",
    "Accept with minor revision",
    "Accept, but I wouldn't mind if it were rejected",
    "6: Marginally above the acceptance threshold",
    "Oral",
    "Yes",
]
AGAINST = [
    "2: Reject",
    "Lean to reject",
    "-1 (weak reject)",
    "Reject (could be bumped up to accept)",
    "Do not accept",
    "Not ready for acceptance",
    "5: Marginally below acceptance threshold",
    "2 = Resubmit next cycle",
    "Invite to Workshop Track",
    "No",
]
NEITHER = [
    "Borderline",
    "Borderline: could be accepted, could be rejected",
    "Accept/Reject",
    "Major revision",
    "No recommendation",
    "Do not reject",
    "1",
    "",
]


@pytest.mark.parametrize(("labels", "side"), [(FOR, True), (AGAINST, False), (NEITHER, None)])
def test_a_recommendation_has_the_side_that_it_leans_to(labels, side):
    found = {label: recommends_acceptance(label, VenueConfig()) for label in labels}
    assert found == dict.fromkeys(labels, side)


def test_the_chairs_own_meanings_come_first():
    config = VenueConfig(decisions={"Findings": "accept", "Weak accept": "undecided"})
    assert recommends_acceptance("findings", config) is True
    assert recommends_acceptance("Weak Accept", config) is None
