"""The pipeline for a venue in memory, as `report`, `analyze` and notebooks run it."""

from collections.abc import Iterator

from ...core.progress import Progress, silent
from ...core.reports import Report
from ...core.settings import load_settings
from ...core.store.cache import CacheFile
from ...core.venue import Venue
from ...model.models import Models
from ..pipeline import assess, compare_reviews, fit_baseline

CACHE_FILE = "cache.db"


def assess_venue(
    venue: Venue, model: str | None = None, progress: Progress = silent
) -> Iterator[Report]:
    """Every report. Readings are cached apart from the lasting store, and hold no text."""
    settings = load_settings()
    models = Models(model or settings.model, settings.device)
    with CacheFile(settings.path(CACHE_FILE), venue.name) as cache:
        baseline = fit_baseline(venue, models, cache, progress)
        likeness = compare_reviews(venue, progress)
        advance = progress("Assessing submissions", len(venue.dossiers))
        for report in assess(venue, baseline, models, cache, likeness):
            yield report
            advance(1)
