from support.openreview import VENUE
from support.service import PAGES, cli, submit


def test_a_mark_outlasts_a_line_that_moves_and_an_edit_that_is_beside_the_point(live, conference):
    def flags(id):
        return {flag.reason: flag for flag in live.reports()[id].flags}

    id = next(id for id in live.reports() if "borderline" in flags(id))
    pat, page = live.browser("pat@example.org"), f"{PAGES}/submission?id={id}"
    form = {"reason": "borderline", "evidence": flags(id)["borderline"].evidence}
    submit(pat, page, **form, handled="yes")
    live.send(conference.respond(int(id[-1]), 1))
    live.settle()
    for choices, is_borderline in (("accept_rate = 0.99", False), ("", True)):
        live.configure(choices)
        cli("venue", "refit", VENUE)
        live.settle()
        assert ("borderline" in flags(id)) == is_borderline
    assert "Handled by Pat Example" in pat.get(page).text
