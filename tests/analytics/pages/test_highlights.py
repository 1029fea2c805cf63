import re
from dataclasses import replace

import numpy as np
from support.factories import review

from chairside.analytics.pages.review_text import marks_of, rendered_sections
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
    good, bad = (html for _, html in rendered_sections(review(sections=sections), prediction, ()))
    assert [good.striptags(), bad.striptags()] == [sections[0].text, "Weak tests."]
    assert re.findall(r'class="(up|down|attended)"', good + bad) == ["up", "attended", "down"]
    assert re.findall(r'class="word">(\w+)', good + bad) == ["fine", "Weak"]

    level = replace(prediction, sentence_attention=np.array([0.33, 0.34, 0.33]))
    assert [mark for _, mark in marks_of(level).sentences] == ["up", "down"]
