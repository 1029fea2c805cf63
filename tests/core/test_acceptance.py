import pytest

from chairside.core.acceptance import Tier, tier_of

LABELS = {
    Tier.ORAL: ["Accept (Oral)", "accept_talk", "Accept: notable-top-5%", "Oral + Poster"],
    Tier.SPOTLIGHT: ["Accept (spotlight poster)", "Highlight", "Accept: notable-top-25%"],
    Tier.POSTER: ["ACCEPT-POSTER", "Accept as a poster, not as an oral"],
    None: ["Accept", "", "Oral or poster", "Accept (Oral/Poster)", "Accept (doctoral consortium)"],
}


@pytest.mark.parametrize("tier", LABELS)
def test_a_label_names_one_tier_or_none(tier):
    assert {label: tier_of(label) for label in LABELS[tier]} == dict.fromkeys(LABELS[tier], tier)
