from dataclasses import replace

import gpu
import numpy as np
import pytest
import torch
from support.text_models import review_text

from chairside.model.habnet.predictor import load_predictor
from chairside.model.text.sentences import FormText

TEXTS = [FormText(review_text(praises, 8 - praises)) for praises in range(9)]


def test_the_checks_pass_on_the_cpu(tmp_path):
    bench = gpu.Bench(torch.device("cpu"), tmp_path, "", tmp_path, TEXTS)
    assert "within" in bench.compare("fast")
    assert "simulated: ran out" in bench.recover("fast")


@pytest.mark.parametrize("field", ["score", "sentence_push", "vector"])
@pytest.mark.parametrize("error", [0.1, np.nan])
def test_one_wrong_prediction_fails_a_check(field, error, capsys):
    *others, last = expected = load_predictor("fast", "cpu").read(TEXTS[:2])
    found = [*others, replace(last, **{field: getattr(last, field) + error})]
    assert not gpu.passes("Readings", lambda: gpu.within(gpu.MIXED_TOLERANCE, expected, found))
    assert capsys.readouterr().out.startswith("FAILED  Readings: readings differ by")
