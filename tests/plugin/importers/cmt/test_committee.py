import pytest

from chairside.plugin.importers.cmt.committee import _without_markup


@pytest.mark.parametrize(
    ("saved", "text"),
    [
        ("<p>I <b>a</b>gree &amp; so on.</p><p>Bo<br><br>Wu</p>", "I agree & so on.\nBo\n\nWu"),
        ("<style>p {margin: 0}</style><!-- Word --><p>x < 3 and y > 2</p>", "x < 3 and y > 2"),
        ("If a<b and c>d, it fails.", "If a<b and c>d, it fails."),
    ],
)
def test_a_post_keeps_its_words_and_lines(saved, text):
    assert _without_markup(saved) == text
