"""The table of area chairs, and each one's workload, as far as the reader may see it."""

from flask import Blueprint, abort, request, url_for

from ...core.permissions import Viewer
from .guards import open_chair_view, requires
from .helpers_opening import open_pages
from .site import site

area_chair_routes = Blueprint("area_chairs", __name__, url_prefix="/venues/<slug>")


@area_chair_routes.get("/area-chairs")
@requires(Viewer.can_view_venue)
def table(slug: str) -> str:
    with site().store.reading() as connection:
        return open_pages(connection, open_chair_view(connection, slug)).area_chairs()


@area_chair_routes.get("/area-chair")
@requires(Viewer.can_view_venue)
def workload(slug: str) -> str:
    id = request.args.get("id", "")
    with site().store.reading() as connection:
        pages = open_pages(connection, open_chair_view(connection, slug))
    own = next((one for one in pages.overview.workloads if one.chair.id == id), None) or abort(404)
    return pages.area_chair(own, chase_address=url_for("chasing.chase", slug=slug, area_chair=id))
