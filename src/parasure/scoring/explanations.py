"""The `explanation` and `evidence` columns, grounded or from a generated explainer."""

import hashlib
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from parasure.common.console import printable
from parasure.common.errors import ModelError, ParameterError
from parasure.explain.prompts import ABOUT_FILE, is_too_long
from parasure.runtime.bundle import Bundle
from parasure.runtime.model_uri import is_registered
from parasure.scoring.state import read_checked, write_checked
from parasure.tables.locations import Location, is_url
from parasure.tables.results import EVIDENCE

GROUNDED, GENERATED = "grounded", "generated"
Explainer = str | PathLike[str]  # one of those two, or a generated explainer's folder
ExplanationRequest = tuple[str, str, str]  # two sentences, and the label to explain

_FOLDER = "explainer"  # beside the bundle

Generate = Callable[[Sequence[ExplanationRequest]], dict[ExplanationRequest, str]]


class GeneratedExplainer:
    def __init__(self, explainer: Explainer, bundle: Bundle) -> None:
        folder = _folder(explainer, bundle)
        from parasure.explain.generator import Generator  # which imports torch

        own = bundle.manifest.backends[bundle.backend].device.removeprefix("torch-")
        numbered = bundle.requested.device.startswith(f"{own}:")
        self._generator = Generator(folder, bundle.requested.device if numbered else own)
        if unknown := sorted(set(bundle.manifest.labels) - set(self._generator.labels)):
            raise ParameterError(
                f"The generated explainer doesn't know the label {unknown[0]}. "
                "Use the five-class model, or --explainer grounded."
            )

    def texts(
        self, asked: Sequence[ExplanationRequest], kept: Location | None = None
    ) -> dict[ExplanationRequest, str]:
        """Without those that are unfinished or invent something. `kept` is for resuming."""
        from parasure.explain.inventions import inventions

        asked = [each for each in dict.fromkeys(asked) if not is_too_long(*each[:2])]
        texts = map(printable, self._written(asked, kept))
        return {
            each: text
            for each, text in zip(asked, texts, strict=True)
            if text and not inventions(text, *each[:2])
        }

    def _written(self, asked: list[ExplanationRequest], kept: Location | None) -> list[str]:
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


def with_explanations(
    results: pl.DataFrame, first: pl.Series, second: pl.Series, generate: Generate | None = None
) -> pl.DataFrame:
    """`first` and `second` are the rows' sentences. A rejected row gets nulls.

    With `generate`, its texts take the place of grounded ones, and `explained_by` says where.
    """
    from parasure.explain.grounded import caveats, explain

    explained = cache(explain)  # for repeated pairs
    reasons = results["reason"].to_list()
    labels = (None if why else p for p, why in zip(results["prediction"], reasons, strict=True))
    asked: list[Any] = list(zip(first, second, labels, strict=True))
    generated = generate([each for each in asked if each[2]]) if generate else {}
    texts: list[str | None] = []
    spans: list[dict[str, object]] = []
    rows = results.select("status", "prediction", "prediction_set", "truncated").iter_rows()
    for number, (one, other, row) in enumerate(zip(first, second, rows, strict=True)):
        status, prediction = row[:2]
        if status == "rejected":
            texts.append(None)
            continue
        if unread := reasons[number]:
            texts.append(f"No label can be ruled out, because {unread}.")
            continue
        text, evidence = explained(one, other, prediction)
        texts.append(generated.get(asked[number], text) + caveats(*row))
        spans += ({"number": number, **each} for each in evidence)
    # polars is slow to build lists of structs from Python's, and quick to group.
    flat = pl.DataFrame(spans, {"number": pl.get_index_type(), **EVIDENCE.to_schema()})
    grouped = flat.group_by("number").agg(evidence=pl.struct(*EVIDENCE.to_schema()))
    table = pl.DataFrame({"explanation": texts}, {"explanation": pl.String}).with_row_index(
        "number"
    )
    table = table.join(grouped, "number", "left", maintain_order="left")
    evidence_or_none = pl.when(pl.col("explanation").is_not_null()).then(
        pl.col("evidence").fill_null(pl.lit([], pl.List(EVIDENCE)))
    )
    table = table.select("explanation", evidence=evidence_or_none)
    if generate:
        by = [each[2] and (GENERATED if each in generated else GROUNDED) for each in asked]
        table = table.with_columns(explained_by=pl.Series(by, dtype=pl.String))
    return results.hstack(table)
