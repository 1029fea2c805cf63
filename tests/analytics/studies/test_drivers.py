import numpy as np
import pandas as pd
import pytest

from chairside.analytics.studies.score_changes import _weights


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["separated", "partly separated", "overlapping"])
def test_only_a_sound_fit_gives_weights_and_none_warns(kind):
    random = np.random.default_rng(0)
    gap = random.integers(-2, 3, 400).astype(float)
    noise = random.uniform(-1, 1, 400) * {"separated": 0, "partly separated": 1}.get(kind, 5)
    reviews = pd.DataFrame({"paper": np.arange(400) // 2, "gap": gap, "rose": gap + noise > 0})
    weights = _weights(reviews.astype({"rose": float}), "rose", ["gap"])
    assert [weight.low > 0 for weight in weights.values()] == [True] * (kind == "overlapping")
