"""The function that is served and calibrated: from raw sentence pairs to logits."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import accumulate, compress, islice, pairwise, starmap
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from parasure.common.errors import MismatchError, ModelError, NotFiniteError, damaged
from parasure.common.files import sha256
from parasure.common.labels import Pair
from parasure.runtime.engines.batching import EngineJob, Logits
from parasure.runtime.engines.onnx_engine import OnnxEngine
from parasure.runtime.manifest import DEFAULT_BACKEND, Backend, Manifest
from parasure.text import normalise
from parasure.text.tokens import EncodedPair, PairEncoder
from parasure.text.traits import draws

Advance = Callable[[int], object]
_PAIRS_AT_ONCE = 4096  # are computed while as many are tokenised

# Bundles store their logits for exactly these, so they must not change.
PAIRS = (
    ("The bridge is open.", "The bridge is not open."),
    ("The library lent 4,200 books in May.", "About 4,000 books were borrowed in May, it said."),
    (
        "After three dry summers, growers along the river have turned from maize to millet.",
        "A spokeswoman for the orchestra said on Friday that the tour would start in Lisbon, "
        "and that tickets would cost $35.",
    ),
)
# For a logit. int8 is exact until another instruction set rounds one value the other way.
_TOLERANCE = {"int8": 1e-4, "float32": 1e-3, "float16": 0.05, "bfloat16": 0.25}


class Engine(Protocol):
    block_bytes: int  # of text that it should get at a time, at least
    same_in_any_batch: bool  # to the last bit

    def hardware(self) -> str: ...

    def logits(self, work: EngineJob) -> Logits: ...


@dataclass(frozen=True)
class Outputs:
    logits: Logits  # of fold models, their mean
    truncated: NDArray[np.bool_]
    by_fold: Logits | None = None  # pairs by fold models by labels
    draws: Logits | None = None  # if the calibration is smoothed
    unread: Sequence[str | None] | None = None  # for each pair, why the model can't read it


class ServedModel:
    """A bundle's normalisation and tokenizer, and one of its back ends.

    `device` picks among several of the back end's kind, as in `cuda:1`. A cascade passes pairs on
    to `full`, which it loads unless it is given.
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
        own = manifest.backends[backend]
        self._cascade, self._outputs = own.cascade, manifest.outputs
        self._classes = sum(map(len, manifest.outputs or ())) or len(manifest.labels)
        self._smoothed = bool(own.calibration and own.calibration.smoothed)
        with ThreadPoolExecutor(1) as meanwhile:
            checks = [meanwhile.submit(_check_hash, bundle / m.file, m.sha256) for m in own.members]
            self._encoder = PairEncoder(bundle / own.tokenizer_folder, manifest.max_length)
            for intact in checks:
                intact.result()
        self._engines = [
            _engine(bundle, each, device or own.device, manifest.max_length) for each in own.members
        ]
        self.engine = self._engines[0]  # the others are of its kind
        if own.cascade and not full:
            full = ServedModel(bundle, manifest, own.cascade.full, device)
        self.full = full
        self.is_marked: bool = self._encoder.is_marked or bool(full and full.is_marked)

    def run(
        self, pairs: Sequence[Pair], advance: Advance | None = None, blocks: Sequence[int] = ()
    ) -> Outputs:
        """`blocks` are the sizes of runs of pairs whose results must not depend on other runs."""
        outputs = replace(self._routed(pairs, advance, blocks), unread=self.unread(pairs))
        return replace(outputs, draws=draws(pairs)) if self._smoothed else outputs

    def unread(self, pairs: Iterable[Pair]) -> list[str | None]:
        """For each pair, why the model can't read it, or None if it can."""
        return list(starmap(self._encoder.readability.why_unread, pairs))

    def _routed(
        self, pairs: Sequence[Pair], advance: Advance | None, blocks: Sequence[int]
    ) -> Outputs:
        if not (self._cascade and self.full):
            return self.run_own(pairs, advance, blocks)
        outputs = self.run_own(pairs, None, blocks)
        unsure = margins(outputs.logits) < self._cascade.margin
        if advance:
            advance(int((~unsure).sum()))
        sizes = [int(unsure[a:b].sum()) for a, b in pairwise(accumulate(blocks, initial=0))]
        passed = self.full.run(list(compress(pairs, unsure)), advance, sizes)
        outputs.logits[unsure], outputs.truncated[unsure] = passed.logits, passed.truncated
        return outputs

    def run_own(
        self, pairs: Sequence[Pair], advance: Advance | None = None, blocks: Sequence[int] = ()
    ) -> Outputs:
        """Without passing any pair on."""
        return self._through(self._engines, pairs, advance, blocks)

    def run_fold(self, number: int, pairs: Sequence[Pair], advance: Advance | None) -> Outputs:
        """With one of the fold models alone."""
        return self._through([self._engines[number]], pairs, advance, ())

    def _through(
        self,
        engines: Sequence[Engine],
        pairs: Sequence[Pair],
        advance: Advance | None,
        blocks: Sequence[int],
    ) -> Outputs:
        edges = list(accumulate(blocks, initial=0))
        if not blocks or self.engine.same_in_any_batch:
            edges = [*range(0, len(pairs), _PAIRS_AT_ONCE), len(pairs)]
        runs = (pairs[a:b] for a, b in pairwise(edges))
        logits, truncated = [np.empty((0, len(engines), self._classes))], []
        ready: list[list[EncodedPair]] = []

        def tokenise_next() -> None:
            ready.extend(map(self._encoder.encode, islice(runs, 1)))

        tokenise_next()
        while ready:
            work = EngineJob(
                self._encoder, ready.pop(), self._classes, advance or _ignore, tokenise_next
            )
            quiet = replace(work, advance=_ignore, meanwhile=_ignore)
            found = [engine.logits(quiet) for engine in engines[:-1]] + [engines[-1].logits(work)]
            logits.append(np.stack(found, axis=1))
            truncated += [pair.truncated for pair in work.pairs]
        each = np.concatenate(logits)
        if self._outputs:
            each = _merged(each, self._outputs)
        by_fold = each if len(engines) > 1 else None
        return Outputs(each.mean(axis=1), np.array(truncated, dtype=bool), by_fold)


def margins(logits: Logits) -> Logits:
    """By how much each row's best logit leads."""
    ranked = np.sort(logits, axis=1)
    return ranked[:, -1] - ranked[:, -2]


def _merged(logits: Logits, outputs: Sequence[Sequence[int]]) -> Logits:
    merged = np.zeros((*logits.shape[:-1], len(outputs)))
    for label, own in enumerate(outputs):
        if own:
            merged[..., label] = np.logaddexp.reduce(logits[..., list(own)], axis=-1)
    return merged


def _engine(bundle: Path, backend: Backend, device: str, max_length: int) -> Engine:
    if backend.device == "cpu":
        return OnnxEngine(bundle / backend.file, backend.precision)
    from parasure.runtime.engines.torch_engine import TorchEngine  # the CPU needs no torch

    return TorchEngine((bundle / backend.file).parent, device, backend.precision, max_length)


def _check_hash(path: Path, expected: str) -> None:
    try:
        if sha256(path) != expected:
            raise ValueError("it is not the model that the manifest describes")
    except (OSError, ValueError) as error:
        raise damaged(path, error) from error


def _ignore(*_: int) -> None:
    pass


def reference_logits(model: ServedModel) -> list[list[float]]:
    """Of the model's own weights: for a cascade, the student's."""
    logits: list[list[float]] = model.run_own(PAIRS).logits.tolist()
    return logits


def check_reference(model: ServedModel, name: str, backend: Backend) -> None:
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
