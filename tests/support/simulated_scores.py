"""Simulated venues of scores alone, with planted effects for the studies to find."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import numpy as np

from chairside.core.records import Deadlines, Decision, Review, Submission
from chairside.core.scales import Scale
from chairside.core.venue import Paper, Thread, Venue

TEN_POINTS = Scale(tuple(map(float, range(1, 11))))
OPENING = datetime(2030, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class World:
    """By default reviewers move at random, whatever their peers say."""

    papers: int = 400
    panel: int = 4
    load: int = 5
    quality: float = 1.28
    leniency: float = 0.24
    noise: float = 1.27
    """These three are variances."""
    influence: float = 0.0
    """The share of the gap to the peers' mean that the average reviewer closes."""
    reluctance: float = 0.0
    """The share of a downward pull that reviewers resist."""
    learning: float = 0.0
    """The share of the gap to the paper's true quality that the rebuttal closes."""
    drift: float = 0.1
    whim: float = 0.4
    sticky: float = 0.0
    """The share of reviews that never move. The others move the more."""
    deference: float = 0.0
    """The extra pull of the most confident peers."""
    tolerance: float = np.inf
    """Peers further away than this pull with `far_influence`."""
    far_influence: float = 0.0
    tracks: int = 1
    track_spread: float = 0.0
    """Tracks differ in quality by this much, and by as much in their reviewers' leniency."""
    identities: bool = True
    scale: Scale = TEN_POINTS


@dataclass(frozen=True)
class Simulation:
    venue: Venue
    leniency: dict[str, float]
    quality: np.ndarray


def simulate(seed=0, **settings) -> Simulation:
    world = World(**settings)
    rng = np.random.default_rng(seed)
    shape = world.papers, world.panel
    track = np.arange(world.papers) * world.tracks // world.papers
    reviewers = _assign(rng, world, track)
    level = world.track_spread * (track - track.mean())
    quality = 5.5 + level + rng.normal(0, world.quality**0.5, world.papers)
    leniency = rng.normal(0, world.leniency**0.5, reviewers.max() + 1)
    leniency[reviewers] += level[:, None]
    noise = rng.normal(0, world.noise**0.5, shape)
    before = np.clip(np.rint(quality[:, None] + leniency[reviewers] + noise), 1, 10)
    confidence = rng.integers(1, 6, shape)
    move = _pull(world, before, confidence) + world.learning * (quality[:, None] - before)
    move = (move + world.drift) / (1 - world.sticky) + rng.normal(0, world.whim, shape)
    # Rounding at random keeps the expected move, and so the planted effect, what it was.
    move = np.floor(move + rng.random(shape)) * (rng.random(shape) >= world.sticky)
    after = np.clip(before + move, 1, 10)
    verdicts = after.mean(axis=1) + rng.normal(0, 0.4, world.papers)
    accepted = verdicts > np.quantile(verdicts, 0.7)
    hours = rng.gamma(4, 30, shape)
    clarity = np.clip(np.rint(before / 2 + rng.normal(0, 0.8, shape)), 1, 5)
    before, after = _on_scale(before, world.scale), _on_scale(after, world.scale)

    def thread(paper, seat):
        common = {
            "id": f"paper{paper}-{seat}",
            "submission_id": f"paper{paper}",
            "reviewer_id": f"person{reviewers[paper, seat]}" if world.identities else None,
            "confidence": float(confidence[paper, seat]),
            "aspects": {"clarity": float(clarity[paper, seat])},
            "created": OPENING + timedelta(hours=hours[paper, seat]),
        }
        return Thread(
            review=Review(rating=float(after[paper, seat]), **common),
            earlier=Review(rating=float(before[paper, seat]), before_rebuttal=True, **common),
        )

    def forum(paper):
        name = f"paper{paper}"
        return Paper(
            submission=Submission(id=name, title=f"Title {paper}", track=f"Track {track[paper]}"),
            scale=world.scale,
            threads=tuple(thread(paper, seat) for seat in range(world.panel)),
            decision=Decision(
                id=name, submission_id=name, label="", accepted=bool(accepted[paper])
            ),
        )

    papers = tuple(map(forum, range(world.papers)))
    return Simulation(
        Venue(name="Simulated", scale=world.scale, papers=papers),
        {f"person{index}": float(value) for index, value in enumerate(leniency)},
        quality,
    )


def with_deadline(venue, days=5):
    """The reviews were due so long after the first could come."""
    deadlines = Deadlines(reviews=OPENING + timedelta(days=days))
    papers = (
        replace(d, submission=replace(d.submission, deadlines=deadlines)) for d in venue.papers
    )
    return replace(venue, papers=tuple(papers))


def with_threads(venue, edit):
    """The venue with `edit` applied to each thread."""
    papers = (replace(d, threads=tuple(map(edit, d.threads))) for d in venue.papers)
    return replace(venue, papers=tuple(papers))


def with_reviews(venue, edit):
    """The venue with `edit` applied to the current state of each review."""
    return with_threads(venue, lambda thread: replace(thread, review=edit(thread.review)))


def _assign(rng, world, track):
    """Each track has its own reviewers, and each seat its own share of them."""
    reviewers = np.empty((world.papers, world.panel), dtype=int)
    first = 0
    for index in range(world.tracks):
        papers = np.flatnonzero(track == index)
        for seat in range(world.panel):
            reviewers[papers, seat] = first + rng.permutation(len(papers)) // world.load
            first = reviewers[papers, seat].max() + 1
    return reviewers


def _pull(world, before, confidence):
    is_peer = ~np.eye(world.panel, dtype=bool)
    gaps = before[:, None, :] - before[:, :, None]
    weights = np.where(np.abs(gaps) > world.tolerance, world.far_influence, world.influence)
    peers = max(world.panel - 1, 1)
    of_peers = np.where(is_peer, confidence[:, None, :], 0)
    surest = of_peers == of_peers.max(axis=2, keepdims=True)
    tilt = (gaps * surest).sum(axis=2) / surest.sum(axis=2) - gaps.sum(axis=2) / peers
    pull = (weights * gaps).sum(axis=2) / peers + world.deference * tilt
    return np.where(pull < 0, (1 - world.reluctance) * pull, pull)


def _on_scale(scores, scale):
    wanted = scale.from_unit((scores - 1) / 9)
    values = np.array(scale.values)
    return values[np.abs(wanted[..., None] - values).argmin(axis=-1)]
