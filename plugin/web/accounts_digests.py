"""A chair's digests as pages: the news since their last one, and all the news of a sent one."""

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue

from ...analytics.pages.progress import ListPage
from ...core.db.jobs_timers import next_turn
from ...core.db.venues_venues import stored_config
from ...core.permissions import Viewer
from ..service.digest import (
    LAST_DIGESTS,
    OPT_OUTS,
    TIMER,
    DigestItem,
    LastDigest,
    OptOut,
    build_digest,
    news_of_sent_digest,
)
from .guards import open_chair_view, requires
from .helpers_opening import page_number
from .site import plain_page, site
from .site_navigation import progress_urls_for, urls_for

digest_routes = Blueprint("digests", __name__, url_prefix="/venues/<slug>/digest")

_ITEMS_A_PAGE = 100


@digest_routes.get("")
@requires(Viewer.can_view_venue)
def show(slug: str) -> str:
    number = request.args.get("number", type=int)
    with site().store.reading() as connection:
        chair_view = open_chair_view(connection, slug)
        config = stored_config(connection, chair_view.venue)
        next_at = next_turn(connection, chair_view.venue, TIMER)
        told = LAST_DIGESTS.get(connection, chair_view.venue, chair_view.chair.id) or LastDigest()
        items: list[DigestItem] | None
        if number is None:
            digest = build_digest(connection, chair_view)
            items, today = (digest.items, digest.today) if digest else ([], None)
        else:
            digest, items = None, news_of_sent_digest(connection, chair_view, number)
            queue, awaited = chair_view.queue_and_awaited(connection)
            today = chair_view.today(queue, progress_urls_for(chair_view), len(awaited))
        return plain_page(
            "digest.html",
            urls=urls_for(chair_view, config),
            slug=slug,
            digest=digest,
            today=today,
            news=None if items is None else ListPage(items, page_number(), _ITEMS_A_PAGE),
            number=number,
            previous=told.digests if number is None else number - 1,
            next_at=next_at and next_at.astimezone(config.digest.time_zone),
            opted_out=OPT_OUTS.get(connection, chair_view.venue, chair_view.chair.id) is not None,
        )


@digest_routes.post("")
@requires(Viewer.can_view_venue)
def choose(slug: str) -> ResponseReturnValue:
    with site().store.writing() as connection:
        chair_view = open_chair_view(connection, slug)
        if request.form.get("wanted") == "yes":
            OPT_OUTS.remove(connection, chair_view.venue, [chair_view.chair.id])
        else:
            OPT_OUTS.put(connection, chair_view.venue, OptOut(), chair_view.chair.id)
    return redirect(url_for(".show", slug=slug), 303)
