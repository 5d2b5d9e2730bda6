"""The function that is served and calibrated: from raw sentence pairs to logits."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import accumulate, compress, islice, pairwise, starmap
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from parasure.common.errors import MismatchError, ModelError, NotFiniteError
from parasure.common.labels import Pair
from parasure.runtime.engines.batching import EngineJob, Logits
from parasure.runtime.engines.onnx_engine import OnnxEngine
from parasure.runtime.manifest import DEFAULT_BACKEND, Backend, Manifest, check_hash
from parasure.runtime.processes import map_in_processes
from parasure.text import normalise
from parasure.text.changes import Findings
from parasure.text.tokens import EncodedPair, PairEncoder
from parasure.text.traits import draws

Advance = Callable[[int], object]
_PAIRS_AT_ONCE = 4096  # the engine computes this many while the next are tokenised
_MANY_TO_MARK = 2048  # pairs at once, for which it pays to start processes

# The reference pairs. Bundles store their logits for exactly these, so they must not change.
PAIRS = (
    ("The bridge is open.", "The bridge is not open."),
    ("The library lent 4,200 books in May.", "About 4,000 books were borrowed in May, it said."),
    (
        "After three dry summers, growers along the river have turned from maize to millet.",
        "A spokeswoman for the orchestra said on Friday that the tour would start in Lisbon, "
        "and that tickets would cost $35.",
    ),
)
# How far a reference logit may move. int8 is exact, unless another instruction set rounds a value
# the other way.
_TOLERANCE = {"int8": 1e-4, "float32": 1e-3, "float16": 0.05, "bfloat16": 0.25}


class Engine(Protocol):
    """What runs one model file on token ids."""

    block_bytes: int  # the least text that it should get at a time
    same_in_any_batch: bool  # whether a pair's logits are bit-identical in every batch

    def hardware(self) -> str:
        """Name the processor or GPU that runs the model."""

    def logits(self, work: EngineJob) -> Logits:
        """Compute the logits of the job's pairs, in their order."""


@dataclass(frozen=True)
class Outputs:
    """What a model gives for a sequence of pairs."""

    logits: Logits  # with fold models, their mean
    truncated: NDArray[np.bool_]
    by_fold: Logits | None = None  # shape (pairs, fold models, labels)
    draws: Logits | None = None  # each pair's random number, if the p-values are smoothed
    unread: Sequence[str | None] | None = None  # for each pair, why the model can't read it
    directions: NDArray[np.intp] | None = None  # each pair's likeliest of `DIRECTIONS`
    by_output: Logits | None = None  # the logits before `Manifest.outputs` merges them by label
    # Which pairs are passages. For each that was read sentence by sentence, its changes by its row.
    is_passage: NDArray[np.bool_] | None = None
    findings: Mapping[int, Findings] = field(default_factory=dict)


class ServedModel:
    """One of a bundle's back ends, with the text preparation that it needs.

    `device` picks one of several GPUs, as in `cuda:1`. A cascade passes its unsure pairs on to
    `full`, and loads that model if it isn't given.
    """

    def __init__(
        self,
        bundle: Path,
        manifest: Manifest,
        backend: str = DEFAULT_BACKEND,
        device: str | None = None,
        full: "ServedModel | None" = None,
    ) -> None:
        if manifest.normalisation != normalise.VERSION:
            raise ModelError(
                f"{bundle} needs text normalisation {manifest.normalisation}, and this Parasure "
                f"has {normalise.VERSION}. Upgrade Parasure."
            )
        spec = manifest.backends[backend]
        members = spec.members
        self.manifest = manifest
        self._cascade = spec.cascade
        self._classes = sum(map(len, manifest.outputs or ())) or len(manifest.labels)
        self._smoothed = bool(spec.calibration and spec.calibration.smoothed)
        with ThreadPoolExecutor(1) as pool:  # hashes the weights while the tokenizer loads
            checks = [pool.submit(check_hash, bundle / m.file, m.sha256, "model") for m in members]
            self._encoder = PairEncoder(bundle / spec.tokenizer_folder, manifest.max_length)
            for check in checks:
                check.result()
        self._engines = [
            _load_engine(bundle, member, device or spec.device, manifest.max_length)
            for member in members
        ]
        self.engine = self._engines[0]  # all fold models run on the same kind of engine
        if spec.cascade and not full:
            full = ServedModel(bundle, manifest, spec.cascade.full, device)
        self.full = full
        self.is_marked: bool = self._encoder.is_marked or bool(full and full.is_marked)

    def run(
        self, pairs: Sequence[Pair], advance: Advance | None = None, blocks: Sequence[int] = ()
    ) -> Outputs:
        """Score raw pairs. A cascade passes the student's unsure pairs on to the full model.

        `advance` is called with the size of each finished batch. `blocks` splits the pairs into
        consecutive blocks of these sizes, whose results don't depend on each other.
        """
        outputs = self.run_own(pairs, None if self._cascade else advance, blocks)
        if self._cascade and self.full:
            unsure = margins(outputs.logits) < self._cascade.margin
            if advance:
                advance(int((~unsure).sum()))
            sizes = [int(unsure[a:b].sum()) for a, b in pairwise(accumulate(blocks, initial=0))]
            full = self.full.run(list(compress(pairs, unsure)), advance, sizes)
            outputs.logits[unsure], outputs.truncated[unsure] = full.logits, full.truncated
            if outputs.directions is not None and full.directions is not None:
                outputs.directions[unsure] = full.directions
            if outputs.by_output is not None:
                outputs.by_output[unsure] = full.by_output
        outputs = replace(outputs, unread=self.unread(pairs))
        return replace(outputs, draws=draws(pairs)) if self._smoothed else outputs

    def fits(self, pair: Pair) -> bool:
        """Return whether the model can read both texts whole, side by side."""
        return not self._encoder.encode([pair])[0].truncated

    def unread(self, pairs: Iterable[Pair]) -> list[str | None]:
        """Return, for each pair, why the model can't read it, or None if it can."""
        return list(starmap(self._encoder.readability.why_unread, pairs))

    def run_own(
        self, pairs: Sequence[Pair], advance: Advance | None = None, blocks: Sequence[int] = ()
    ) -> Outputs:
        """Score with this back end's own weights: for a cascade, with the student alone."""
        return self._run_engines(self._engines, pairs, advance, blocks)

    def run_fold(self, number: int, pairs: Sequence[Pair], advance: Advance | None) -> Outputs:
        """Score with one of the fold models alone."""
        return self._run_engines([self._engines[number]], pairs, advance, ())

    def _encode(self, pairs: Sequence[Pair]) -> list[EncodedPair]:
        """Encode pairs. Marking quantities on one core is slower than a GPU's scoring."""
        is_slow = self._encoder.is_marked and len(pairs) >= _MANY_TO_MARK
        return self._encoder.encode(pairs, map_in_processes if is_slow else map)

    def _run_engines(
        self,
        engines: Sequence[Engine],
        pairs: Sequence[Pair],
        advance: Advance | None,
        blocks: Sequence[int],
    ) -> Outputs:
        edges = list(accumulate(blocks, initial=0))
        if not blocks or self.engine.same_in_any_batch:
            edges = [*range(0, len(pairs), _PAIRS_AT_ONCE), len(pairs)]
        chunks = (pairs[a:b] for a, b in pairwise(edges))
        logits = [np.empty((0, len(engines), self._classes))]
        truncated = []
        ready: list[list[EncodedPair]] = []

        def tokenise_next() -> None:
            ready.extend(map(self._encode, islice(chunks, 1)))

        tokenise_next()
        while ready:
            work = EngineJob(
                self._encoder, ready.pop(), self._classes, advance or _ignore, tokenise_next
            )
            # Only the last engine reports progress and tokenises ahead, so each happens once.
            quiet = replace(work, advance=_ignore, meanwhile=_ignore)
            earlier = [engine.logits(quiet) for engine in engines[:-1]]
            logits.append(np.stack([*earlier, engines[-1].logits(work)], axis=1))
            truncated += [pair.truncated for pair in work.pairs]
        by_model = np.concatenate(logits)
        by_output = by_model.mean(axis=1)
        columns = self.manifest.directions
        directions = by_output[:, columns].argmax(axis=1) if columns else None
        if self.manifest.outputs:
            by_model = _merge_outputs(by_model, self.manifest.outputs)
        by_fold = by_model if len(engines) > 1 else None
        is_cut = np.array(truncated, dtype=bool)
        merged = by_model.mean(axis=1)
        return Outputs(merged, is_cut, by_fold, directions=directions, by_output=by_output)


def margins(logits: Logits) -> Logits:
    """Return how far each row's best logit leads its second best."""
    ranked = np.sort(logits, axis=1)
    return ranked[:, -1] - ranked[:, -2]


def reference_logits(model: ServedModel) -> list[list[float]]:
    """Compute the logits of the reference pairs. For a cascade, they are the student's."""
    logits: list[list[float]] = model.run_own(PAIRS).logits.tolist()
    return logits


def check_reference(model: ServedModel, name: str, backend: Backend) -> None:
    """Raise `MismatchError` if the model's logits here are not those that it was calibrated on."""
    if backend.reference is None:
        raise ModelError(f"The manifest has no reference logits for {name}. Copy the bundle again.")
    try:
        difference = np.abs(np.subtract(reference_logits(model), backend.reference)).max()
    except NotFiniteError:
        difference = np.inf
    if difference > _TOLERANCE[backend.precision]:
        raise MismatchError(
            f"{name} was calibrated on {backend.hardware}, and its logits differ by "
            f"{difference:.2g} here, on {model.engine.hardware()}."
        )


def _merge_outputs(logits: Logits, outputs: Sequence[Sequence[int]]) -> Logits:
    """Turn a model's logits into one for each label. See `Manifest.outputs`."""
    merged = np.zeros((*logits.shape[:-1], len(outputs)))
    for label, columns in enumerate(outputs):
        if columns:
            merged[..., label] = np.logaddexp.reduce(logits[..., list(columns)], axis=-1)
    return merged


def _load_engine(bundle: Path, backend: Backend, device: str, max_length: int) -> Engine:
    if backend.device == "cpu":
        return OnnxEngine(bundle / backend.file, backend.precision)
    from parasure.runtime.engines.torch_engine import TorchEngine  # the CPU needs no torch

    return TorchEngine((bundle / backend.file).parent, device, backend.precision, max_length)


def _ignore(*_: int) -> None:
    pass
