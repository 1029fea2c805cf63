"""The rebuttal model, and its folder: JSON, a word list and safetensors. It needs no torch."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from ...core.acceptance import AcceptanceLine
from ...core.codec import digest
from ...core.errors import InputError
from ...core.predictions import Critique, Crossing, Forecast, Move, ResponseQuality, ResponseScores
from ...core.venue import Paper, Thread, Venue
from ..model_folders import REBUTTAL_FOLDER, SHIPPED, SHIPPED_WEIGHTS
from ..text.lexicon import Lexicon
from ..text.sentences import first_part
from .cases import DECREASE, MOVES, Predictions, gather_cases
from .exchange import Rebuttal, Responses, compare
from .features import STAGES, RebuttalStats, Stage, make_design
from .forecast import Forecaster, chances_from, crossing, explain
from .scorers import Scorers, read_reviews

_FILES = "forecaster.json", "vocabulary.txt", "scorers.safetensors"
# Raise this when a change to the code changes what is read, so that cached predictions lapse.
_REVISION = 3


@dataclass(frozen=True, eq=False)
class RebuttalModel:
    scorers: Scorers
    forecaster: Forecaster

    @cached_property
    def version(self) -> str:
        return f"{digest(b''.join(self._encode()))[:16]}.{_REVISION}"

    def read_reviews(self, texts: Sequence[str]) -> list[Critique]:
        return read_reviews(list(map(first_part, texts)), self.scorers)

    def read_responses(self, texts: Sequence[str]) -> list[ResponseScores]:
        """Score the sentences of each response. Each text is one comment."""
        return self.scorers.read_responses(list(map(first_part, texts)))

    def judge_responses(
        self, threads: Iterable[Thread], responses: Responses
    ) -> dict[str, ResponseQuality]:
        """Sum up the scores of the response to each review that has one, by review id."""
        answered = [thread for thread in threads if thread.responses]
        pairs = [(t.review.text, Rebuttal.of(t.responses, responses)) for t in answered]
        qualities = {}
        for thread, exchange in zip(answered, compare(pairs, self.scorers.lexicon), strict=True):
            rebuttal = exchange.rebuttal
            own = rebuttal.scores[rebuttal.is_own]
            means = own.mean(axis=0).tolist() if len(own) else [None] * 3
            words = sum(responses[c.id].words for c in thread.direct_responses or thread.responses)
            qualities[thread.id] = ResponseQuality(
                words=min(words, rebuttal.words),
                similarity=exchange.similarity,
                specificity=means[0],
                politeness=means[1],
                convincingness=means[2],
            )
        return qualities

    def forecast(
        self,
        venue: Venue,
        rebuttal_stats: RebuttalStats,
        responses: Responses,
        predictions: Predictions,
    ) -> dict[str, Forecast]:
        """Forecast each reviewer's move, by review id. `venue` may hold just a few papers."""
        cases = gather_cases(venue, responses, predictions, self.scorers.lexicon)
        design = make_design(cases, rebuttal_stats, venue.rebuttal_open)
        pushes = self.forecaster.contributions(design)
        chances = chances_from(pushes.sum(axis=1), design.possible)
        labels = self.forecaster.labels(chances)
        forecasts = {}
        for row, case in enumerate(cases):
            stage, (up, keep, down) = STAGES[design.stages[row]], chances[row].tolist()
            is_falling = labels[row] == DECREASE
            side, change = (1, Move.DECREASE) if is_falling else (0, Move.INCREASE)
            forecasts[case.review_id] = Forecast(
                p_increase=up,
                p_keep=keep,
                p_decrease=down,
                label=MOVES[labels[row]],
                reasons=explain(
                    case,
                    stage,
                    design.features[row],
                    pushes[row, :-1, side],
                    self.forecaster.moments,
                    change,
                ),
                awaiting_response=stage is Stage.AWAITING,
            )
        return forecasts

    def crossing(
        self, paper: Paper, forecasts: Mapping[str, Forecast], line: AcceptanceLine
    ) -> Crossing | None:
        """Return the chance that the reviewers' moves carry the mean across the line."""
        return crossing(paper, forecasts, line, self.forecaster)

    def save(self, folder: Path) -> None:
        (folder / REBUTTAL_FOLDER).mkdir(exist_ok=True)
        for name, content in zip(_FILES, self._encode(), strict=True):
            (folder / REBUTTAL_FOLDER / name).write_bytes(content)

    def _encode(self) -> tuple[bytes, bytes, bytes]:
        lexicon = self.scorers.lexicon
        arrays = {
            "rarity": lexicon.rarity,
            "codes": lexicon.codes,
            "qualities": self.scorers.qualities.astype(np.float16),
            "aspects": self.scorers.aspects.astype(np.float16),
        }
        return (
            self.forecaster.model_dump_json(indent=1).encode() + b"\n",
            "\n".join(lexicon.vocabulary).encode(),
            save({name: np.ascontiguousarray(array) for name, array in arrays.items()}),
        )


def load_rebuttal_model(name_or_path: str | Path = "fast") -> RebuttalModel:
    """Load the rebuttal model in a folder, or the shipped one if the folder has none."""
    own = Path(name_or_path).expanduser() / REBUTTAL_FOLDER
    folder = own if name_or_path != SHIPPED and own.is_dir() else SHIPPED_WEIGHTS / REBUTTAL_FOLDER
    cure = "Write it again with `chairside train rebuttal`."
    try:
        return _decode(*((folder / name).read_bytes() for name in _FILES))
    except OSError as error:
        raise InputError(
            error.filename or folder, error.strerror or "can't be read", cure
        ) from error
    except (ValueError, KeyError, SafetensorError) as error:
        cause = "the rebuttal model is damaged, or was written by another version"
        raise InputError(folder, cause, cure) from error


def _decode(forecaster: bytes, vocabulary: bytes, weights: bytes) -> RebuttalModel:
    arrays = load(weights)
    # Bytes split at line ends alone, where a string would split at other characters too.
    words = [word.decode() for word in vocabulary.splitlines()]
    if len(words) + 1 != len(arrays["codes"]):
        raise ValueError("the vocabulary belongs to other weights")
    scorers = Scorers(
        Lexicon(words, arrays["rarity"], arrays["codes"]),
        arrays["qualities"].astype(np.float32),
        arrays["aspects"].astype(np.float32),
    )
    return RebuttalModel(scorers, Forecaster.model_validate_json(forecaster))
