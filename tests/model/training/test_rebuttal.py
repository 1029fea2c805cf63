from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mutual_info_score
from support import factories as make
from support.rebuttals import examples, history, past_venue, records, shipped

from chairside.core.errors import InputError
from chairside.model.evaluation import gao_protocol
from chairside.model.evaluation.gao_protocol import corrected_t_test, feature_sets, gao_features
from chairside.model.metrics import auc, calibration_error
from chairside.model.rebuttal.cases import INCREASE, KEEP
from chairside.model.rebuttal.rebuttal_model import load_rebuttal_model
from chairside.model.training.rebuttal import fit_forecaster


@pytest.fixture(scope="module")
def past():
    return examples(past_venue(500))


def test_training_finds_the_planted_causes_and_is_calibrated(past):
    fresh = examples(past_venue(400, seed=1))
    rises = fit_forecaster(past).probabilities(fresh.design)[:, INCREASE]
    assert auc(fresh.moves == INCREASE, rises) > 0.8
    # Chance alone gives about 0.03 with 120 reviews in a bin.
    assert calibration_error(fresh.moves == INCREASE, rises) < 0.06


def test_a_refit_follows_a_long_history_further_than_a_short_one():
    eager = examples(past_venue(300, base=1.5))
    start = shipped().forecaster
    before, short, long = (
        model.probabilities(eager.design)[:, INCREASE].mean()
        for model in (
            start,
            fit_forecaster(eager.take(np.arange(6)), start),
            fit_forecaster(eager, start),
        )
    )
    assert before < short < long - 0.1
    assert long == pytest.approx((eager.moves == INCREASE).mean(), abs=0.02)


def test_a_refit_learns_a_feature_that_the_start_never_saw(past):
    def with_confidence():
        for row in history(200):
            earlier, *rest = records([row])
            yield replace(earlier, confidence=1.0 if row["rating"] > row["rating_before"] else 4.0)
            yield from rest

    start = fit_forecaster(past)
    refit = fit_forecaster(examples(make.venue(*with_confidence())), start)
    assert "confidence" not in start.moments
    assert refit.heads["answered"].weights["confidence"][0] < -0.5


def test_the_paper_features_of_a_known_panel():
    rows = [
        {"submission_id": paper, "review_id": n, "rating_before": r, "rating": 9, "response": ""}
        for paper, n, r in [("p1", 1, 1), ("p1", 2, 4), ("p1", 3, 10), ("p2", 1, 4)]
    ]
    table = gao_features(examples(make.venue(*records(rows))).cases)
    middle, lone = table.iloc[1], table.iloc[3]
    expected = {"self_before": 1 / 3, "oth_std": 0.5, "oth_mean-self": 1 / 6, "self-all_min": 1 / 3}
    assert middle[list(expected)].to_dict() == pytest.approx(expected)
    assert lone[["oth_mean", "self_conf", "spec_max", "sim"]].isna().all()
    sizes = {name: len(members) for name, members in feature_sets(list(table)).items()}
    assert (sizes["Score"], sizes["spec"], sizes["All but Score"], sizes["All"]) == (26, 5, 17, 43)


def test_information_gain_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    moves = random.integers(3, size=900)
    column = (moves + random.integers(2, size=900)).astype(float)
    expected = mutual_info_score(moves, column.astype(int))
    assert gao_protocol.information_gain(column, moves) == pytest.approx(expected)


def test_selection_drops_noise_and_the_weaker_duplicate():
    random = np.random.default_rng(0)
    moves = random.integers(3, size=2000)
    noise = random.normal(size=(6, 2000))
    table = np.column_stack(
        [moves + noise[0], -moves - 0.3 * noise[1], (moves == 1) + noise[2], *noise[3:]]
    )
    assert gao_protocol.select_features((table - table.mean(0)) / table.std(0), moves) == [
        1,
        2,
    ]


def test_folds_keep_papers_whole_and_sampling_balances(past):
    random = np.random.default_rng(0)
    folds = list(gao_protocol.grouped_folds(past.papers, random))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(past.papers)))
    assert not any(set(past.papers[train]) & set(past.papers[test]) for train, test in folds)
    assert (past.moves[gao_protocol.down_sample(past.moves, random)] == KEEP).mean() == 0.5


@pytest.mark.parametrize("kind", gao_protocol.CLASSIFIERS)
def test_every_classifier_of_the_paper_beats_guessing(past, kind):
    features, moves = gao_features(past.cases).to_numpy(), past.moves
    method = gao_protocol.GaoClassifier.fit(
        features[:500], moves[:500], np.random.default_rng(0), kind
    )
    assert auc(moves[500:] == INCREASE, method.predict(features[500:]) == INCREASE) > 0.65
    assert bool(method.weights()) == isinstance(method.classifier, LogisticRegression)


def test_more_repeats_do_not_make_a_slight_gap_significant():
    gaps = np.tile([0.03, -0.02], 2500)
    assert corrected_t_test(gaps) > 0.3
    assert corrected_t_test(gaps + 0.05) < 0.001


def test_a_saved_model_loads_as_it_was(tmp_path, past):
    assert load_rebuttal_model(tmp_path).version == shipped().version
    model = replace(shipped(), forecaster=fit_forecaster(past))
    model.save(tmp_path)
    loaded = load_rebuttal_model(tmp_path)
    assert loaded.forecaster == model.forecaster
    assert loaded.version == model.version != shipped().version


@pytest.mark.parametrize("name", ["forecaster.json", "vocabulary.txt", "scorers.safetensors"])
def test_a_damaged_model_is_refused(tmp_path, name):
    shipped().save(tmp_path)
    path = tmp_path / "rebuttal" / name
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="damaged"):
        load_rebuttal_model(tmp_path)
    path.unlink()
    with pytest.raises(InputError, match=name):
        load_rebuttal_model(tmp_path)
