"""`parasure adapt`, and the GPU's code: always on the CPU, and on each GPU that is there."""

import subprocess
import warnings

import numpy as np
import polars as pl
import pytest
import torch

from parasure import ParasureError, Scorer
from parasure.common.errors import SpeedWarning
from parasure.export.adapt import adapt, adapt_to_any_gpu
from parasure.runtime import served
from parasure.runtime.backends import BackendOptions
from parasure.runtime.calibration import ROWS_FILE, HeldOutRows
from parasure.runtime.engines import hardware
from parasure.runtime.engines.batching import padded_batch
from parasure.runtime.manifest import read_manifest
from parasure.scoring.job import score_file
from support import bundles
from support.commands import invoke
from support.jobs import pairs_table, program

HAS_CUDA = torch.cuda.is_available()
DEVICES = [
    "torch-cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not HAS_CUDA, reason="needs a CUDA device")),
    pytest.param("mps", marks=pytest.mark.skipif(not torch.mps.is_available(), reason="needs MPS")),
]
ROWS = HeldOutRows(bundles.VALIDATION, bundles.CALIBRATION)
PAIRS = pairs_table(40).drop("id").rows() + bundles.UNSEEN.pairs


@pytest.mark.parametrize("device", DEVICES)
def test_one_command_calibrates_a_copy_for_a_device(device, small_copy, tmp_path):
    before = read_manifest(small_copy)
    command = [program("parasure"), "adapt", "--model", small_copy, "--device", device]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "a probability changes by up to" in said
    after, name = read_manifest(small_copy), f"{device}-float16"
    assert after.backends.keys() - before.backends.keys() == {name, f"fast-{name}"}
    assert all(after.backends[old] == backend for old, backend in before.backends.items())
    assert after.backends[f"fast-{name}"].cascade.full == name
    assert after.checks[name]["largest_change_between_batchings"] < 0.01
    assert after.checks[name]["sets_flipped"] < 0.5
    assert adapt(small_copy, BackendOptions(device=device)) == []

    portable = Scorer.load(small_copy, device="cpu", precision="float32").bundle.model
    model = Scorer.load(small_copy, device=device).bundle.model
    assert 0 < np.abs(model.run(PAIRS).logits - portable.run(PAIRS).logits).max() < 0.05
    pl.DataFrame(bundles.UNSEEN.pairs, ["text_a", "text_b"], orient="row").write_csv(
        tmp_path / "in.csv"
    )
    for fast in (False, True):
        scorer = Scorer.load(small_copy, fast, device=device)
        served_logits = scorer.bundle.model.run(bundles.CALIBRATION.pairs).logits
        np.testing.assert_array_equal(served_logits, scorer.bundle.stored.logits)
        counts = score_file(scorer, tmp_path / "in.csv", tmp_path / "out.csv", 0.1)
        assert counts["prediction"] == {"paraphrase": 30, "not_paraphrase": 30}


@pytest.mark.skipif(not HAS_CUDA, reason="needs a CUDA device")
def test_cuda_is_the_default_once_calibrated_and_survives_running_out_of_memory(
    small_copy, monkeypatch
):
    monkeypatch.delenv("PARASURE_DEVICE")
    adapt_to_any_gpu(small_copy, ROWS)
    bundle = Scorer.load(small_copy).bundle
    assert bundle.backend == "cuda-float16"
    pairs = pairs_table(4000).drop("id").rows()
    expected, tokens = bundle.model.run(pairs).logits, bundle.model.engine.tokens
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + 2**26
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        np.testing.assert_allclose(bundle.model.run(pairs).logits, expected, atol=0.05)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert bundle.model.engine.tokens < tokens


@pytest.fixture
def in_torch(small_copy):
    adapt(small_copy, BackendOptions(device="torch-cpu", precision="float32"))
    return Scorer.load(small_copy, device="torch-cpu").bundle.model


def test_in_float32_padding_and_tokenising_ahead_change_nothing(in_torch, small_copy, monkeypatch):
    expected = Scorer.load(small_copy, device="cpu", precision="float32").bundle.model.run(PAIRS)
    monkeypatch.setattr(served, "_PAIRS_AT_ONCE", 9)
    for blocks in ((), (100,), (1, 0, 99)):
        outputs = in_torch.run(PAIRS, None, blocks)
        np.testing.assert_allclose(outputs.logits, expected.logits, atol=1e-4)
        np.testing.assert_array_equal(outputs.truncated, expected.truncated)


def test_the_batch_is_halved_when_memory_runs_out(in_torch, capsys):
    expected, room = in_torch.run(PAIRS).logits, [300]

    def limit(_, __, inputs):
        if inputs["input_ids"].numel() > room[0]:
            raise torch.OutOfMemoryError("CUDA out of memory")

    in_torch.engine._network.register_forward_pre_hook(limit, with_kwargs=True)
    counted = []
    np.testing.assert_allclose(in_torch.run(PAIRS, counted.append).logits, expected, atol=1e-4)
    assert sum(counted) == len(PAIRS)
    assert 100 < in_torch.engine.tokens <= 300
    assert "ran out of memory" in capsys.readouterr().err
    room[0] = 5
    with pytest.raises(ParasureError, match="no memory for even one pair"):
        in_torch.run(PAIRS)


def test_a_gpu_that_fails_at_its_first_batch_gives_way_to_the_cpu(
    in_torch, small_copy, monkeypatch
):
    def fail(*_, **__):
        raise RuntimeError("CUBLAS_STATUS_ALLOC_FAILED")

    monkeypatch.setattr(hardware, "gpu", lambda: "torch-cpu")
    assert Scorer.load(small_copy).bundle.backend == "torch-cpu-float32"
    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", fail)
    with pytest.warns(SpeedWarning, match=r"onnx-int8 instead.*CUBLAS_STATUS_ALLOC_FAILED"):
        assert Scorer.load(small_copy).bundle.backend == "onnx-int8"


def test_a_batch_keeps_to_its_budget_and_wastes_little_on_padding():
    assert padded_batch([10] * 50, 100) == 10
    assert padded_batch([100, 80, 75, 74], 1000) == 3
    assert padded_batch([500, 500], 100) == 1


def test_half_precision_that_overflows_gives_way_to_float32(small_copy, capsys):
    from safetensors.torch import load_file, save_file

    path = small_copy / "transformers/model.safetensors"
    weights = load_file(path)
    weights["classifier.bias"] += 70_000  # more than float16 holds; predictions stay the same
    save_file({name: each.clone() for name, each in weights.items()}, path.with_name("new"))
    path.with_name("new").replace(path)
    assert adapt(small_copy, BackendOptions(device="torch-cpu"))[0] == "torch-cpu-float32"
    assert "torch-cpu-float16 overflows" in capsys.readouterr().err


def test_another_processor_gets_its_own_calibration_and_the_first_keeps_its(small_copy):
    bundles.as_if_from_another_processor(small_copy, "onnx-int8", "fast-onnx-int8")
    assert adapt(small_copy, BackendOptions(device="cpu")) == ["onnx-int8-2", "fast-onnx-int8-2"]
    with warnings.catch_warnings(action="error"):
        assert Scorer.load(small_copy, device="cpu").bundle.backend == "onnx-int8-2"
        assert Scorer.load(small_copy, True, device="cpu").bundle.backend == "fast-onnx-int8-2"
    assert read_manifest(small_copy).backends["onnx-int8"].hardware == "another processor"


@pytest.mark.skipif(HAS_CUDA, reason="needs a machine without CUDA")
def test_a_gpu_that_torch_cannot_use_is_named_and_costs_no_bundle(small_copy, monkeypatch, capsys):
    monkeypatch.setattr(hardware, "gpu", lambda: "cuda")
    before = (small_copy / "manifest.json").read_bytes()
    adapt_to_any_gpu(small_copy, ROWS)
    assert "not calibrated for the cuda GPU: torch" in capsys.readouterr().err
    assert (small_copy / "manifest.json").read_bytes() == before

    adapt(small_copy, BackendOptions(device="torch-cpu"))
    bundles.edit_manifest(
        small_copy, lambda m: m["backends"]["torch-cpu-float16"].update(device="cuda")
    )
    with pytest.warns(SpeedWarning, match=r"onnx-int8 instead.*finds no device cuda"):
        assert Scorer.load(small_copy).bundle.backend == "onnx-int8"
    with pytest.raises(ParasureError, match="finds no device cuda"):
        Scorer.load(small_copy, device="cuda")


def test_a_trained_bundle_holds_no_text_and_takes_the_workspaces_rows(
    finished, tmp_path, monkeypatch
):
    workspace = finished[0].copy_to(
        tmp_path, without=("cache", "exported", "trained", "spt", "mlruns")
    )
    assert not (workspace.path / "models/binary" / ROWS_FILE).exists()
    monkeypatch.chdir(tmp_path)
    flags = "--model", workspace.path / "models/binary", "--device", "torch-cpu"
    assert "Added to" in invoke("adapt", *flags, "--precision", "float32").stderr


def test_damaged_rows_are_noticed(small_copy):
    rows = small_copy / ROWS_FILE
    rows.write_text(rows.read_text().replace("late", "tale", 1))
    with pytest.raises(ParasureError, match=r"rows\.json is missing or damaged"):
        adapt(small_copy, BackendOptions(device="torch-cpu"))


def test_a_bundle_without_its_rows_needs_that_runs_rows(small_copy, tmp_path, monkeypatch):
    (small_copy / ROWS_FILE).unlink()
    requested = BackendOptions(device="torch-cpu")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ParasureError, match="with --splits"):
        invoke("adapt", "--model", small_copy)
    with pytest.raises(ParasureError, match="not the rows"):
        adapt(small_copy, requested, HeldOutRows(bundles.VALIDATION, bundles.negations(0, 40)))
    assert adapt(small_copy, requested, ROWS)[0] == "torch-cpu-float16"
