"""A chair's digests as pages: the news since their last one, and all the news of a sent one."""

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue

from ...analytics.cycle.views import Leaf
from ...core.permissions import Viewer
from ...core.store.timers import next_turn
from ...core.store.venues import stored_config
from ..mail.digest import (
    OPT_OUTS,
    TIMER,
    TOLD,
    Item,
    OptOut,
    Told,
    build_digest,
    news_of_sent_digest,
)
from .cycle.opening import page_number
from .guards import open_desk, requires
from .navigation import links_for, places_for
from .site import plain_page, site

routes = Blueprint("digests", __name__, url_prefix="/venues/<slug>/digest")

_ITEMS_A_PAGE = 100


@routes.get("")
@requires(Viewer.can_view_venue)
def show(slug: str) -> str:
    number = request.args.get("number", type=int)
    with site().store.reading() as connection:
        desk = open_desk(connection, slug)
        config = stored_config(connection, desk.venue)
        next_at = next_turn(connection, desk.venue, TIMER)
        told = TOLD.get(connection, desk.venue, desk.chair.id) or Told()
        items: list[Item] | None
        if number is None:
            digest = build_digest(connection, desk)
            items, today = (digest.items, digest.today) if digest else ([], None)
        else:
            digest, items = None, news_of_sent_digest(connection, desk, number)
            queue, awaited = desk.queue_and_awaited(connection)
            today = desk.today(queue, places_for(desk), len(awaited))
        return plain_page(
            "digest.html",
            links=links_for(desk, config),
            slug=slug,
            digest=digest,
            today=today,
            news=None if items is None else Leaf(items, page_number(), _ITEMS_A_PAGE),
            number=number,
            previous=told.digests if number is None else number - 1,
            next_at=next_at and next_at.astimezone(config.digest.time_zone),
            opted_out=OPT_OUTS.get(connection, desk.venue, desk.chair.id) is not None,
        )


@routes.post("")
@requires(Viewer.can_view_venue)
def choose(slug: str) -> ResponseReturnValue:
    with site().store.writing() as connection:
        desk = open_desk(connection, slug)
        if request.form.get("wanted") == "yes":
            OPT_OUTS.remove(connection, desk.venue, [desk.chair.id])
        else:
            OPT_OUTS.put(connection, desk.venue, OptOut(), desk.chair.id)
    return redirect(url_for(".show", slug=slug), 303)
