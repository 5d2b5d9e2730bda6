"""Giving an exported bundle a faster form of its model, if that loses little."""

from collections.abc import Sequence
from pathlib import Path

from parasure.bundling.forms import against_full_precision, describe
from parasure.bundling.quantise import quantise
from parasure.common.console import progress, say
from parasure.common.errors import first_line, is_full_disk
from parasure.common.examples import Examples
from parasure.runtime.batching import equal_length_batches
from parasure.runtime.encoding import Pair, PairEncoder
from parasure.runtime.manifest import read_manifest
from parasure.runtime.served import ServedModel

_INT8_FILE = "onnx/model_int8.onnx"
_SAMPLES = 128


def add_int8(bundle: Path, train: Sequence[Pair], validation: Examples) -> None:
    """The scales come from `train`. The manifest records the check, whatever it finds."""
    manifest = read_manifest(bundle)
    portable = manifest.backends[manifest.portable]
    encoder = PairEncoder(bundle / portable.tokenizer_folder, manifest.max_length)
    samples = encoder.encode(train[:: max(1, len(train) // _SAMPLES)][:_SAMPLES])
    batches = [encoder.pad([samples[n] for n in b]) for b in equal_length_batches(samples, 512)]
    paths = [bundle / folder / _INT8_FILE for folder in portable.folds or [""]]
    try:
        for member, path in zip(portable.members, paths, strict=True):
            quantise(bundle / member.file, iter(batches), path)
    except Exception as error:  # such as protobuf's, for a model of more than 2 GB
        if is_full_disk(error):
            raise
        say(f"The {manifest.task} model stays in float32: can't quantise it ({first_line(error)}).")
        return
    backend = portable.from_file(bundle, _INT8_FILE, "cpu", "int8")
    both = manifest.with_backend(backend.form, backend)
    with progress(f"Checking {backend.form}", 2 * len(validation.pairs)) as bar:
        full, faster = (
            ServedModel(bundle, both, name).run(validation.pairs, bar.update).logits
            for name in (manifest.portable, backend.form)
        )
    check = against_full_precision(faster, full, validation.truth_among(manifest.labels))
    say(describe(backend.form, check))
    if not check["kept"]:
        say(f"The {manifest.task} model stays in float32.")
        for path in paths:
            path.unlink()
    (both if check["kept"] else manifest).with_check(backend.form, check).save(bundle)
