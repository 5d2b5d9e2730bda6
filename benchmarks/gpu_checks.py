"""What `gpu.py` checks. Each check takes the device, and says what it found or raises."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from pathlib import Path

import numpy as np
import torch
from gpu_workspace import ANNOTATIONS, run_pipeline, run_stage, set_params
from safetensors.torch import load_file

import scoring
from parasure import Scorer
from parasure.common.errors import SpeedWarning, user_message
from parasure.common.files import read_json, write_json
from parasure.common.labels import Examples, Pair
from parasure.corpus.sources.general import read_general
from parasure.corpus.splits.finished import examples, read_split, with_added_columns
from parasure.corpus.splits.folds import held_out_examples
from parasure.corpus.splits.schemas import pairs_of
from parasure.export.adapt import adapt
from parasure.export.general import Probes, prepare
from parasure.export.general_release import CoarseRows, write_shipped
from parasure.mining.embedders import load_embedder
from parasure.runtime.backends import BackendOptions
from parasure.runtime.calibration import HeldOutRows
from parasure.runtime.engines.batching import EngineJob
from parasure.runtime.engines.fast_encoder import FastEncoder
from parasure.runtime.manifest import TRANSFORMERS_FOLDER, read_manifest
from parasure.text.tokens import PairEncoder
from parasure.training.device import choose_compute
from parasure.training.finetune import finetune
from parasure.training.model import forward, load_classifier
from parasure.training.settings import Recipe

# The most by which a logit may differ from that of float32 on the CPU.
_TOLERANCE = {"float32": 0.001, "float16": 0.05, "bfloat16": 0.25}


def attention(device: str) -> str:
    """Our forward pass gives the logits and the gradients of `transformers`, at odd lengths too."""
    largest = 0.0
    for folder in map(Path, ("small", "bert")):
        model = load_classifier(folder).to(device.removeprefix("torch-")).eval()
        encoder, weights = PairEncoder(folder, 512), list(model.parameters())
        for repeats in (1, 2, 31, 120):
            pairs = [("The gate is shut. " * repeats, "It is open."), ("Yes.", "No.")]
            batch = encoder.pad(encoder.encode(pairs))
            both = forward(model, batch), forward(model, batch, FastEncoder(model))
            gradients = [torch.autograd.grad(logits.sum(), weights) for logits in both]
            torch.testing.assert_close(*both, atol=1e-4, rtol=0)
            torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)
            largest = max(largest, (both[0] - both[1]).abs().max().item())
    return f"DeBERTa's and BERT's logits differ from those of transformers by {largest:.0e}"


def pipeline(device: str) -> str:
    """Every stage runs, on the GPU where it should, and `calibrate` calibrates for the GPU."""
    run_pipeline()
    trained = [f"trained/{name}/training.json" for name in ("binary", "spt", "student")]
    reports = [read_json(Path("models", name)) for name in [*trained, "explainer/explainer.json"]]
    assert {report["device"] for report in reports} == {device.removeprefix("torch-")}
    added = _adapt("spt", device)
    assert device != "cuda" or not added, "The stage left the GPU out."
    backends = ", ".join(read_manifest(Path("models/spt")).backends)
    return f"Trained in {reports[0]['precision']}, and calibrated {backends}"


def precisions(device: str) -> str:
    """Training lowers the loss in each precision. Only float16 scales its gradients."""
    train, validation = (examples(read_split(n, "spt"), "spt") for n in ("train", "validation"))
    found = []
    for precision in _TOLERANCE if device == "cuda" else ["float32"]:
        recipe = Recipe(epochs=2, layers=2, batch_size=32, learning_rate=5e-4, precision=precision)
        first, last = (e["train_loss"] for e in _train(train, validation, recipe)["history"])
        assert last < first
        found.append(f"{precision} {first:.2f} to {last:.2f}")
    return f"The loss falls: {', '.join(found)}"


def resuming(device: str) -> str:
    """A stage that is killed goes on from its checkpoint, and ends where an unbroken one does."""
    output, checkpoint = Path("models/trained/binary"), Path(".checkpoints/binary.pt")
    unbroken = {name: w.clone() for name, w in load_file(output / "model.safetensors").items()}
    expected = read_json(output / "training.json")["history"][-1]["train_loss"]
    command = [sys.executable, "-m", "parasure.stages", "verifiers", "binary"]
    with subprocess.Popen(command) as stage:
        while stage.poll() is None and not checkpoint.exists():
            time.sleep(0.01)
        stage.kill()
    said = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=True).stderr
    assert "resuming at step" in said
    loss = read_json(output / "training.json")["history"][-1]["train_loss"]
    np.testing.assert_allclose(loss, expected, rtol=0.02)
    resumed = load_file(output / "model.safetensors")
    largest = max((resumed[name] - unbroken[name]).abs().max().item() for name in unbroken)
    return f"Loss {loss:.4f} against {expected:.4f} unbroken; weights differ by {largest:.1g}"


def agreement(device: str) -> str:
    """In each precision the device gives the CPU's logits, and those that it was calibrated on."""
    pairs, found = _test_pairs(), []
    on_cpu = Scorer.load("models/spt", device="cpu", precision="float32").bundle.model.run(pairs)
    for precision, tolerance in _TOLERANCE.items():
        _adapt("spt", device, precision)
        bundle = Scorer.load("models/spt", device=device, precision=precision).bundle
        difference = np.abs(bundle.model.run(pairs).logits - on_cpu.logits).max()
        assert difference <= tolerance, f"{precision} differs by {difference:.2g}"
        again = bundle.model.run(pairs_of(read_split("calibration", "spt"))).logits
        np.testing.assert_array_equal(again, bundle.stored.logits)
        found.append(f"{precision} {difference:.1g}")
    spread = on_cpu.logits.std(axis=0).mean()
    return f"Logits with a spread of {spread:.2g} differ by at most: {', '.join(found)}"


def batching(device: str) -> str:
    """A pair's result hardly depends on the pairs that are scored with it."""
    scorer, pairs = Scorer.load("models/spt", device=device), _test_pairs()
    together = scorer.bundle.model.run(pairs)
    alone = scorer.bundle.model.run(pairs, None, [1] * len(pairs))
    difference = np.abs(together.logits - alone.logits).max()
    assert difference <= _TOLERANCE["float16"]
    sets = [scorer.bundle.p_values_of(outputs) > 0.1 for outputs in (together, alone)]
    flipped = (sets[0] != sets[1]).any(axis=1).sum()
    return f"Scored alone, logits move by {difference:.1g}, and {flipped} of {len(pairs)} sets flip"


def memory(device: str) -> str:
    """With little memory left, scoring takes smaller batches, and training says what to do."""
    model = Scorer.load("models/spt", device=device).bundle.model
    pairs = pairs_of(read_split("train", "spt"))
    expected, tokens = model.run(pairs).logits, model.engine.tokens
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + 2**26
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        np.testing.assert_allclose(model.run(pairs).logits, expected, atol=_TOLERANCE["float16"])
        rows, message = examples(read_split("train", "spt"), "spt"), ""
        try:
            _train(rows, rows, Recipe(batch_size=2048))
        except RuntimeError as error:
            message = user_message(error) or ""
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert model.engine.tokens < tokens
    assert "Lower batch_size" in message
    return f"With 64 MB to spare, batches shrink from {tokens:,} to {model.engine.tokens:,} tokens"


def explaining(device: str) -> str:
    """The generated explainer runs on the scorer's device."""
    scorer = Scorer.load("models/spt", device=device)
    results = scorer.score(_test_pairs()[:40], explainer="models/explainer")
    assert results["explanation"].null_count() == 0
    return f"{results.height} pairs explained"


def embedding(device: str) -> str:
    """Mining's embedder gives the vectors that it gives on the CPU."""
    texts = [first for first, _ in _test_pairs()]
    here, on_cpu = (load_embedder("bert", each)(texts) for each in (device, "cpu"))
    lowest = (here * on_cpu).sum(axis=1).min()
    assert lowest > 0.999
    return f"The lowest cosine with the CPU's vector is {lowest:.4f}"


def general(device: str) -> str:
    """An adapter trains, ships as `general` does, and passes its check on the device."""
    train = examples(with_added_columns(read_split("train", "spt")), "spt")
    rows = examples(read_general(ANNOTATIONS).filter(split="validation").head(100), "spt")
    recipe = Recipe(layers=2, adapter_rank=16, batch_size=32, learning_rate=1e-3, marks=True)
    training = _train(train, rows, recipe)
    encoder = {"name": "small", "revision": "0"}
    write_json(Path("trained/training.json"), {"encoder": encoder, **training})
    coarse = CoarseRows(rows.pairs, np.eye(5, dtype=bool)[rows.truth], ["all"] * len(rows.pairs))
    probes = Probes(scales=train.pairs, pairs=rows.pairs)
    write_shipped(Path("trained"), probes, rows, coarse, {}, Path("shipped"))
    prepare(Path("shipped"), Path("cache/bundle").absolute(), device)
    bundle = Scorer.load("cache/bundle", device=device).bundle
    assert bundle.backend == f"{device}-float16"
    return f"{bundle.backend} differs by {bundle.manifest.checks[bundle.backend]['difference']:.1g}"


def folds(device: str) -> str:
    """A cross-conformal predictor trains its fold models, and scores with all of them."""
    set_params(calibration={"predictor": "mondrian_cross", "folds": 2})
    for output in ("models/exported/folds/binary", "models/binary"):
        shutil.rmtree(output)  # as DVC does
    run_stage("folds", "binary")
    run_stage("calibrate", "binary")
    _adapt("binary", device, fold_count=2)
    bundle = Scorer.load("models/binary", device=device).bundle
    on_cpu = Scorer.load("models/binary", device="cpu", precision="float32").bundle
    both = [each.model.run(_test_pairs()).by_fold for each in (bundle, on_cpu)]
    np.testing.assert_allclose(*both, atol=_TOLERANCE["float16"])
    return f"{bundle.backend} agrees with the CPU"


def speed(device: str) -> str:
    """How fast the device is on tokenised pairs, and the host at marking and tokenising them."""
    engine = Scorer.load("models/spt", device=device).bundle.model.engine
    encoder = PairEncoder(Path("models/spt", TRANSFORMERS_FOLDER), 256)
    pairs = pairs_of(read_general(ANNOTATIONS))[: None if device == "cuda" else 50]
    began = time.perf_counter()
    encoded = encoder.encode(pairs)
    on_host = len(pairs) / (time.perf_counter() - began)
    job = EngineJob(encoder, encoded, 7, lambda _: None, lambda: None)
    on_device = len(pairs) / min(timeit.repeat(lambda: engine.logits(job), number=1, repeat=3))
    return f"Pairs a second: {on_device:,.0f} through the model; {on_host:,.0f} prepared"


def race(device: str) -> str:
    """`scoring.py`'s race against `CrossEncoder`."""
    places = {"model": Path("models/spt"), "splits": Path("data/splits")}
    size = {"rounds": 3, "rows": None} if device == "cuda" else {"rounds": 1, "rows": 8}
    arguments = argparse.Namespace(**places, **size, mixed=0, set_ups=["half"])
    with tempfile.TemporaryDirectory() as scratch:
        result = scoring.measure(arguments, device, Path(scratch))
    print(scoring.render(result), flush=True)
    assert not result["failed"], result["failed"]
    rates = {name: c["pairs_per_second"]["corpus"] for name, c in result["contenders"].items()}
    return "Pairs a second: " + "; ".join(f"{name} {rate:,.0f}" for name, rate in rates.items())


def _adapt(task: str, device: str, precision: str = "auto", fold_count: int = 0) -> list[str]:
    held_out = (examples(read_split(name, task), task) for name in ("validation", "calibration"))
    rows = HeldOutRows(*held_out, held_out_examples(task, fold_count))
    return adapt(Path("models", task), BackendOptions(False, device, precision), rows)


def _train(train: Examples, validation: Examples, recipe: Recipe) -> dict:
    places = {"output": Path("trained"), "checkpoint_file": Path(".checkpoints/trained.pt")}
    report = finetune(Path("small"), train, validation, recipe, title="Training", **places)
    assert report["device"] == choose_compute().device
    places["checkpoint_file"].unlink()
    return report


def _test_pairs() -> list[Pair]:
    """Test pairs, and one that fills the length limit."""
    pairs = pairs_of(read_split("test", "spt"))[:300]
    return [*pairs, tuple(map(" ".join, zip(*pairs, strict=True)))]


warnings.simplefilter("error", SpeedWarning)  # a fallback to the CPU is a failure
_IN_ORDER = [attention, pipeline, precisions, resuming, agreement, batching, memory, explaining]
CHECKS = {check.__name__: check for check in [*_IN_ORDER, embedding, general, folds, speed, race]}
