"""The figures by which cycles are compared. None of them depends on a venue's scale."""

from dataclasses import dataclass

from .results_values import Cell


@dataclass(frozen=True, slots=True)
class Measure:
    study: str
    figure: str
    label: str
    is_share: bool = True
    is_charted: bool = False


MEASURES = (
    Measure("funnel", "acceptance_rate", "Accepted, of those submitted"),
    Measure("decisions", "accepted", "Accepted, of those reviewed", is_charted=True),
    Measure("punctuality", "on_time", "Reviews on time", is_charted=True),
    Measure("score_changes", "increase_share", "Scores raised", is_charted=True),
    Measure("score_changes", "decrease_share", "Scores lowered"),
    Measure("conformity", "toward_share", "Changes towards the co-reviewers"),
    Measure(
        "conformity",
        "peer_effect",
        "Convergence, in points for each point",
        is_share=False,
        is_charted=True,
    ),
    Measure(
        "influence", "causal_effect", "Peer influence, in points for each point", is_share=False
    ),
    Measure("crossings", "crossed", "Submissions that crossed the line"),
    Measure(
        "agreement",
        "alpha_before",
        "Agreement before the rebuttal (alpha)",
        is_share=False,
        is_charted=True,
    ),
    Measure("agreement", "alpha_final", "Agreement of the final scores (alpha)", is_share=False),
    Measure("decisions", "follow_scores", "Decisions that follow the scores"),
    Measure("audit", "found_share", "Reviews in which the audit found something"),
)


@dataclass(frozen=True, slots=True)
class Year:
    """One cycle, as far as it is compared with others."""

    name: str
    submissions: Cell
    reviews: Cell
    figures: dict[Measure, Cell]
    """Without the measures whose study didn't run."""
    is_public: bool = False
    """Its figures have been made safe to publish already."""
