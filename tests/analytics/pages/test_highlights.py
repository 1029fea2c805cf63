from dataclasses import replace

import numpy as np
from support.factories import review

from chairside.analytics.pages.review_text import marked_sections
from chairside.core.predictions import TextPrediction
from chairside.core.records import Section


def test_marks_follow_the_push_and_no_text_is_lost():
    sections = (Section("good", "A fine idea. It is blue."), Section("bad", "- Weak tests."))
    prediction = TextPrediction(
        score=0,
        vector=np.zeros(1),
        sentence_spans=np.array([[0, 12], [13, 24], [26, 39]]),
        sentence_attention=np.array([0.2, 0.5, 0.3]),
        sentence_push=np.array([0.3, 0.01, -0.5]),
        word_spans=np.array([[2, 6], [28, 32]]),
    )
    marked = dict(marked_sections(review(sections=sections), prediction))
    for section in sections:
        pieces = [piece for stretch in marked[section.name] for piece in stretch.pieces]
        assert "".join(piece.text for piece in pieces) == section.text
    stretches = marked["good"] + marked["bad"]
    assert [stretch.mark for stretch in stretches] == ["up", "", "attended", "down"]
    assert [p.text for s in stretches for p in s.pieces if p.is_key_word] == ["fine", "Weak"]

    level = replace(prediction, sentence_attention=np.array([0.33, 0.34, 0.33]))
    (_, good), _ = marked_sections(review(sections=sections), level)
    assert [stretch.mark for stretch in good] == ["up", ""]
