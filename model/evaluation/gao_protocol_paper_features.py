"""The features of Gao et al. (2019), under the names of their Table 14. Unknown values are NaN."""

from collections.abc import Sequence
from math import log1p, nan

import numpy as np
import pandas as pd

from ...core.predictions_arrays import Floats
from ..rebuttal.cases import ForecastCase

_STATISTICS = ("max", "min", "mean", "median", "std")
_QUALITIES = ("spec", "plt", "cvc")


def gao_features(cases: Sequence[ForecastCase]) -> pd.DataFrame:
    """Ratings run from 0 for the worst to 1 for the best."""
    own = np.array([case.scale.to_unit(case.own.rating) for case in cases])
    peers = [[case.scale.to_unit(peer.rating) for peer in case.peers] for case in cases]
    confidences = [[p.confidence for p in c.peers if p.confidence is not None] for c in cases]
    columns = {
        "self_before": own,
        "self_before**2": own**2,
        "self_conf": np.array([case.own.confidence for case in cases], float),
        **_statistics("oth", peers),
        **_statistics("oth_conf", confidences),
        **_statistics("all", [[mine, *others] for mine, others in zip(own, peers, strict=True)]),
    }
    for group in ("oth", "all"):
        for statistic in ("mean", "median", "max"):
            columns[f"{group}_{statistic}-self"] = columns[f"{group}_{statistic}"] - own
        columns[f"self-{group}_min"] = own - columns[f"{group}_min"]

    responses = [case.response for case in cases]
    for index, name in enumerate(_QUALITIES):
        columns |= _statistics(name, [r.scores[:, index].tolist() if r else [] for r in responses])
    columns["log_leng"] = np.array([log1p(r.words) if r else 0 for r in responses])
    columns["sim"] = np.array([r.similarity if r else nan for r in responses], float)
    return pd.DataFrame(columns)


def feature_sets(names: Sequence[str]) -> dict[str, list[str]]:
    """The rows of the paper's Table 8."""
    sets = {
        prefix: [name for name in names if name.startswith(prefix)]
        for prefix in (*_QUALITIES, "log_leng", "sim")
    }
    text = [name for members in sets.values() for name in members]
    score = [name for name in names if name not in text]
    return sets | {"Score": score, "All but Score": text, "All": list(names)}


def _statistics(prefix: str, groups: Sequence[Sequence[float]]) -> dict[str, Floats]:
    values = pd.Series([value for group in groups for value in group], dtype=float)
    by_group = values.groupby(np.repeat(np.arange(len(groups)), [len(group) for group in groups]))
    results = (by_group.max(), by_group.min(), by_group.mean(), by_group.median(), by_group.std(0))
    return {
        f"{prefix}_{name}": result.reindex(range(len(groups))).to_numpy()
        for name, result in zip(_STATISTICS, results, strict=True)
    }
