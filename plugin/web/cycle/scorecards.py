"""Reviewers' scorecards, for program chairs of a venue that has turned them on."""

from datetime import UTC, datetime

from flask import Blueprint, abort, request, url_for

from ....analytics.cycle.scorecards.pages import Roll, Scorecards, render_scorecards
from ....core.store.venues import stored_config
from ...chairs.desk import venue_title
from ..navigation import links_for
from ..site import page_context, site
from .opening import page_number, program_chairs_desk

routes = Blueprint("scorecards", __name__, url_prefix="/venues/<slug>")


@routes.get("/reviewers")
def show(slug: str) -> str:
    with site().store.reading() as connection:
        desk = program_chairs_desk(connection, slug)
        config = stored_config(connection, desk.venue)
        if not config.scorecards:
            abort(404)
        queue, title = desk.queue(connection), venue_title(connection, desk.venue)
    scorecards = Scorecards(queue, datetime.now(UTC))
    wanted = next((roll for roll in Roll if roll == request.args.get("list")), None)
    return render_scorecards(
        title,
        scorecards,
        wanted or scorecards.first_roll(),
        page_number(),
        show_names=config.show_names,
        links=links_for(desk, config),
        address=lambda roll, number: url_for("scorecards.show", slug=slug, list=roll, page=number),
        extra={"live": True, **page_context()},
    )
