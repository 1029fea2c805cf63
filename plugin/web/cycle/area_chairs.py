"""The table of area chairs, and each one's stack, as far as the reader may see it."""

from flask import Blueprint, abort, request, url_for

from ....core.permissions import Viewer
from ..guards import open_desk, requires
from ..site import site
from .opening import open_pages

routes = Blueprint("area_chairs", __name__, url_prefix="/venues/<slug>")


@routes.get("/area-chairs")
@requires(Viewer.can_view_venue)
def table(slug: str) -> str:
    with site().store.reading() as connection:
        return open_pages(connection, open_desk(connection, slug)).area_chairs()


@routes.get("/area-chair")
@requires(Viewer.can_view_venue)
def stack(slug: str) -> str:
    id = request.args.get("id", "")
    with site().store.reading() as connection:
        pages = open_pages(connection, open_desk(connection, slug))
    own = next((one for one in pages.overview.stacks if one.chair.id == id), None) or abort(404)
    return pages.area_chair(own, chase_address=url_for("chasing.chase", slug=slug, area_chair=id))
