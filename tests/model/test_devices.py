from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from chairside.core.errors import ChairsideError
from chairside.model.devices import (
    Batcher,
    choose_device,
    describe_device,
    inference_batcher,
    uses_gpu,
    within_budget,
)


def test_batches_keep_to_the_budget_and_a_large_item_goes_alone():
    sizes = [2, 3, 9, 1, 1]
    assert [sizes[run] for run in within_budget(sizes, 5)] == [[2, 3], [9], [1, 1]]


def with_room_for(limit):
    def work(items):
        if sum(items) > limit:
            raise torch.OutOfMemoryError
        return list(items)

    return work


def test_running_out_of_memory_halves_the_batch_and_loses_nothing():
    items, batcher = [1, 1, 6, 2, 2, 2, 2], Batcher(7)
    batches = list(batcher.map(with_room_for(6), [1, 6, *items], [1, 6, *items]))
    assert [item for batch in batches for item in batch] == [1, 6, *items]
    assert batcher.budget == 3


def test_one_item_that_never_fits_is_an_error():
    with pytest.raises(ChairsideError, match="Set the device to cpu"):
        list(Batcher(8).map(with_room_for(3), [1, 5], [1, 5]))


def test_batches_across_cores_keep_their_order_and_leave_the_thread_count_alone():
    items, threads = list(range(40)), torch.get_num_threads()
    batcher = inference_batcher(torch.device("cpu"), 3)
    batches = list(batcher.map(lambda part: (part, torch.get_num_threads()), items, [1] * 40))
    assert [item for part, _ in batches for item in part] == items
    assert {used for _, used in batches} == {1}
    with ThreadPoolExecutor() as later:
        assert torch.get_num_threads() == later.submit(torch.get_num_threads).result() == threads


def test_a_gpu_is_named_with_the_variable_that_chose_it(monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: "Some GPU")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    assert describe_device(torch.device("cuda")) == "cuda (Some GPU; CUDA_VISIBLE_DEVICES is 1)"
    assert describe_device(torch.device("cpu")) == "cpu"


@pytest.mark.parametrize("has_driver", [False, True])
def test_pytorch_is_asked_for_a_gpu_only_where_there_is_a_driver(monkeypatch, tmp_path, has_driver):
    driver = tmp_path / "nvidiactl"
    if has_driver:
        driver.touch()
    monkeypatch.setattr("chairside.model.devices._GPU_DRIVERS", [driver])
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert [uses_gpu(name) for name in ("auto", "cuda", "cpu")] == [has_driver, True, False]


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_without_cuda():
    assert choose_device("auto").type == "cpu"
    with pytest.raises(ChairsideError, match="no CUDA"):
        choose_device("cuda")
