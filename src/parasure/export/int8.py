"""Adding an int8 back end to a bundle, and judging what any faster back end loses."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import binom
from sklearn.metrics import f1_score

from parasure.common.console import progress, say
from parasure.common.errors import ModelError, first_line
from parasure.common.labels import Examples, Pair
from parasure.conformal.measures import Floats, Integers, fit_temperature
from parasure.export.quantise import quantise
from parasure.runtime.engines.batching import equal_length_batches
from parasure.runtime.manifest import Backend, Manifest, read_manifest
from parasure.runtime.served import ServedModel
from parasure.text.tokens import PairEncoder

_INT8_FILE = "onnx/model_int8.onnx"
_SAMPLES = 128

_MOST_F1_LOST = 0.005
_MOST_F1_LOST_BY_FAST = 0.015
# On a few hundred rows, one changed prediction in a rare class moves macro F1 by more than 0.005.
_FEW_CHANGED = 0.01
_MANY_CHANGED = 0.03  # too many, even where they happen to do no harm
_SIGN_TEST_LEVEL = 0.05  # rounding flips close calls both ways, and damage flips them one way


def add_int8(bundle: Path, train: Sequence[Pair], validation: Examples) -> None:
    """Quantise the bundle's model, and keep the int8 back end if it loses little on validation.

    The scales come from `train`. The manifest records the comparison, whatever its outcome, with
    both back ends' temperatures, so that calibration needn't score validation again.
    """
    manifest = read_manifest(bundle)
    try:
        backend = write_int8(bundle, manifest, train)
    except (ModelError, MemoryError, np.linalg.LinAlgError) as error:
        say(f"The {manifest.task} model stays in float32: can't quantise it ({first_line(error)}).")
        return
    with_int8 = manifest.with_backend(backend.standard_name, backend)
    with progress(f"Checking {backend.standard_name}", 2 * len(validation.pairs)) as bar:
        full, faster = (
            ServedModel(bundle, with_int8, name).run(validation.pairs, bar.update).logits
            for name in (manifest.portable, backend.standard_name)
        )
    truth = validation.truth_among(manifest.labels)
    check = against_full_precision(faster, full, truth)
    logits = {manifest.portable: full, backend.standard_name: faster}
    check["temperatures"] = {name: fit_temperature(each, truth) for name, each in logits.items()}
    say(describe_check(backend.standard_name, check))
    if not check["kept"]:
        say(f"The {manifest.task} model stays in float32.")
        for member in backend.members:
            (bundle / member.file).unlink()
    (with_int8 if check["kept"] else manifest).with_check(backend.standard_name, check).save(bundle)


def write_int8(bundle: Path, manifest: Manifest, train: Sequence[Pair]) -> Backend:
    """Quantise the bundle's model with scales from `train`, and return the unchecked back end."""
    portable = manifest.backends[manifest.portable]
    encoder = PairEncoder(bundle / portable.tokenizer_folder, manifest.max_length)
    samples = encoder.encode(train[:: max(1, len(train) // _SAMPLES)][:_SAMPLES])
    batches = [encoder.pad([samples[n] for n in b]) for b in equal_length_batches(samples, 512)]
    for member, folder in zip(portable.members, portable.folds or [""], strict=True):
        quantise(bundle / member.file, iter(batches), bundle / folder / _INT8_FILE)
    return portable.from_file(bundle, _INT8_FILE, "cpu", "int8")


def against_full_precision(logits: Floats, full: Floats, truth: Integers) -> dict[str, Any]:
    """Compare a back end's validation logits with float32's, and decide whether it is `kept`."""
    check = _compare(logits, full, truth, _MOST_F1_LOST)
    is_right, was_right = (scores.argmax(1) == truth for scores in (logits, full))
    spoilt, mended = (was_right & ~is_right).sum(), (is_right & ~was_right).sum()
    may_be_chance = binom.sf(spoilt - 1, spoilt + mended, 0.5) > _SIGN_TEST_LEVEL
    most = _MANY_CHANGED if check["harmless"] or may_be_chance else _FEW_CHANGED
    return {**check, "kept": check["changed"] <= most}


def against_full_model(logits: Floats, full: Floats, truth: Integers) -> dict[str, Any]:
    """Compare a cascade's logits with the full model's. It is always `kept`, being opt-in."""
    return {**_compare(logits, full, truth, _MOST_F1_LOST_BY_FAST), "kept": True}


def describe_check(name: str, check: dict[str, Any]) -> str:
    """Put the result of either comparison into words."""
    figures = (
        f"{name} changes {check['changed']:.1%} of {check['rows']:,} validation predictions, and "
        f"macro F1 from {check['full_macro_f1']:.3f} to {check['macro_f1']:.3f}."
    )
    if not check["kept"]:
        return f"{figures} That is too much, so it is left out."
    if not check["harmless"]:
        return f"warning: {figures} That is more than it should lose, but the rows are few."
    return figures


def _compare(logits: Floats, full: Floats, truth: Integers, most_lost: float) -> dict[str, Any]:
    macro_f1, full_macro_f1 = (
        float(f1_score(truth, scores.argmax(1), labels=np.unique(truth), average="macro"))
        for scores in (logits, full)
    )
    return {
        "rows": len(truth),
        "changed": float(np.mean(logits.argmax(1) != full.argmax(1))),
        "macro_f1": macro_f1,
        "full_macro_f1": full_macro_f1,
        "harmless": full_macro_f1 - macro_f1 <= most_lost,
    }
