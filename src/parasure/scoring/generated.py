"""Generated explanations for a scorer: finding the explainer, and checking what it writes."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from os import PathLike
from pathlib import Path

from parasure.common.console import printable
from parasure.common.errors import ModelError, ParameterError
from parasure.generation.prompts import ABOUT_FILE, is_too_long
from parasure.registry.names import is_registered
from parasure.runtime.bundle import Bundle
from parasure.scoring.checksums import read_checked, write_checked
from parasure.storage.places import Place, is_url

GROUNDED, GENERATED = "grounded", "generated"
Explainer = str | PathLike[str]  # one of those two, or a generated explainer's folder
Asked = tuple[str, str, str]  # two sentences, and the label to explain

_FOLDER = "explainer"  # beside the bundle


class Writer:
    def __init__(self, explainer: Explainer, bundle: Bundle) -> None:
        folder = _folder(explainer, bundle)
        from parasure.generation.generator import Generator  # which imports torch

        own = bundle.manifest.backends[bundle.backend].device.removeprefix("torch-")
        numbered = bundle.wish.device.startswith(f"{own}:")
        self._generator = Generator(folder, bundle.wish.device if numbered else own)
        if unknown := sorted(set(bundle.manifest.labels) - set(self._generator.labels)):
            raise ParameterError(
                f"The generated explainer doesn't know the label {unknown[0]}. "
                "Use the five-class model, or --explainer grounded."
            )

    def texts(self, asked: Sequence[Asked], kept: Place | None = None) -> dict[Asked, str]:
        """Without those that are unfinished or invent something. `kept` is for resuming."""
        from parasure.explain.inventions import inventions

        asked = [each for each in dict.fromkeys(asked) if not is_too_long(*each[:2])]
        texts = map(printable, self._written(asked, kept))
        return {
            each: text
            for each, text in zip(asked, texts, strict=True)
            if text and not inventions(text, *each[:2])
        }

    def _written(self, asked: list[Asked], kept: Place | None) -> list[str]:
        file = kept and kept / f"{_hash([self._fingerprint, asked])}.json"
        if file and (stored := read_checked(file)):
            with suppress(ValueError):
                texts: list[str] = json.loads(stored)
                return texts
        pairs, labels = [each[:2] for each in asked], [each[2] for each in asked]
        texts = [text for _, text in self._generator.write(pairs, labels)]
        if file:
            write_checked(file, json.dumps(texts).encode())
        return texts

    @cached_property
    def _fingerprint(self) -> str:
        return self._generator.fingerprint()


def _folder(explainer: Explainer, bundle: Bundle) -> Path:
    place = bundle.location if explainer == GENERATED else explainer
    if is_url(place) or is_registered(place):
        raise ParameterError(
            "The generated explainer must be on this machine. "
            "Copy models/explainer here, and give its folder as --explainer."
        )
    if explainer != GENERATED:
        folder = Path(explainer).expanduser()
        if not (folder / ABOUT_FILE).is_file():
            raise ParameterError(
                f"--explainer is {explainer}. Give {GROUNDED}, {GENERATED}, or the folder of a "
                "generated explainer, such as models/explainer."
            )
        return folder
    folder = Path(bundle.location).with_name(_FOLDER)
    if not (folder / ABOUT_FILE).is_file():
        raise ModelError(
            f"There is no generated explainer at {folder}. "
            "Give its folder as --explainer, or set the profile's explainer.model and train again."
        )
    return folder


def _hash(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:32]
