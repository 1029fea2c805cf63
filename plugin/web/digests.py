"""A chair's digests as a page, and the switch that turns their mail on or off."""

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from ...analytics.pages.today import Today, today_for
from ...analytics.pages.visit import Context, ListPage, page_number
from ...core.db.jobs import next_turn
from ...core.permissions import Viewer
from ..service.chair_view import ChairView
from ..service.digest import (
    TIMER,
    build_digest,
    last_digest,
    news_of_sent_digest,
    opted_out,
    set_digests_wanted,
)
from .guards import requires
from .installation import writing
from .pages import ServiceVisit, adds_to
from .responses import see_other

routes = Blueprint("digests", __name__, url_prefix="/venues/<slug>/digest")

_ITEMS_A_PAGE = 100


@adds_to("digest")
def news(visit: ServiceVisit, context: Context) -> Context:
    """Load the news since the chair's last digest, or those of the digest that `?number=` names."""
    connection, chair_view = visit.connection, visit.chair_view
    number = request.args.get("number", type=int)
    next_at = next_turn(connection, chair_view.venue, TIMER)
    told = last_digest(connection, chair_view)
    if number is not None:
        digest, items = None, news_of_sent_digest(connection, chair_view, visit.queue, number)
        today: Today | None = today_for(visit.overview, visit.role, visit.viewer.pseudonyms)
    else:
        digest = build_digest(connection, chair_view, visit.queue)
        items, today = (digest.items, digest.today) if digest else ([], None)
    page = page_number(request.args)
    return {
        "digest": digest,
        "today": today,
        "news": None if items is None else ListPage(items, page, _ITEMS_A_PAGE),
        "number": number,
        "previous": told.digests if number is None else number - 1,
        "next_at": next_at and next_at.astimezone(visit.config.digest.time_zone),
        "opted_out": chair_view.chair.id in opted_out(connection, chair_view.venue),
    }


@routes.post("")
@requires(Viewer.can_view_venue)
def choose(chair_view: ChairView) -> ResponseReturnValue:
    with writing() as connection:
        is_wanted = request.form.get("wanted") == "yes"
        set_digests_wanted(connection, chair_view.venue, chair_view.chair.id, is_wanted)
    return see_other("digest")
