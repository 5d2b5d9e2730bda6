"""The columns that explain a result, grounded or from a generated explainer."""

import hashlib
import json
from collections.abc import Mapping, Sequence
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
from parasure.runtime.general import GENERAL
from parasure.runtime.model_uri import is_registered
from parasure.scoring.changes import PassageChanges, changes_by_label, still_possible
from parasure.scoring.state import read_checked, write_checked
from parasure.tables.locations import Location, is_url
from parasure.tables.results import CHANGE, EVIDENCE

GROUNDED = "grounded"
GENERATED = "generated"
Explainer = str | PathLike[str]  # one of those two, or a generated explainer's folder
_Request = tuple[str, str, str]  # two sentences, and the label to explain


class GeneratedExplainer:
    """A language model that writes explanations, on the same device as the bundle."""

    def __init__(self, explainer: Explainer, bundle: Bundle) -> None:
        folder = _find_explainer(explainer, bundle)
        from parasure.explain.generator import Generator  # imports torch, which is slow

        device = bundle.manifest.backends[bundle.backend].device.removeprefix("torch-")
        if bundle.requested.device.startswith(f"{device}:"):  # such as cuda:1
            device = bundle.requested.device
        self._generator = Generator(folder, device)
        if unknown := sorted(set(bundle.manifest.labels) - set(self._generator.labels)):
            raise ParameterError(
                f"The generated explainer doesn't know the label {unknown[0]}. "
                "Use the five-class model, or --explainer grounded."
            )

    def explain(self, requests: Sequence[_Request], state: Location | None) -> dict[_Request, str]:
        """Return each request's explanation, unless it is unfinished or invents something.

        `state` is a job's folder, where the texts are saved so that the job can resume.
        """
        from parasure.explain.inventions import inventions

        requests = [request for request in dict.fromkeys(requests) if not is_too_long(*request[:2])]
        texts = map(printable, self._generate(requests, state))
        return {
            request: text
            for request, text in zip(requests, texts, strict=True)
            if text and not inventions(text, *request[:2])
        }

    def _generate(self, requests: list[_Request], state: Location | None) -> list[str]:
        file = None
        if state:
            key = hashlib.sha256(json.dumps([self._fingerprint, requests]).encode()).hexdigest()
            file = state / f"generated/{key[:32]}.json"
            with suppress(ValueError):  # a missing or damaged file is made again
                return list(json.loads(read_checked(file)))
        pairs = [(first, second) for first, second, _ in requests]
        labels = [label for _, _, label in requests]
        texts = [text for _, text in self._generator.write(pairs, labels)]
        if file:
            write_checked(file, json.dumps(texts).encode())
        return texts

    @cached_property
    def _fingerprint(self) -> str:
        return self._generator.fingerprint()


def explanation_batch(generated: GeneratedExplainer | None) -> int:
    """Return how many rows a job explains at once.

    An interruption loses one batch of generated text. Grounded batches are bounded by memory,
    because evidence is many small Python objects.
    """
    return 256 if generated else 5000


def with_explanations(
    results: pl.DataFrame,
    first: pl.Series,
    second: pl.Series,
    passages: PassageChanges,
    generated: GeneratedExplainer | None,
    state: Location | None = None,
) -> pl.DataFrame:
    """Add the columns of `EXPLANATION_SCHEMA` to result rows of the texts `first` and `second`.

    A rejected row gets nulls. A generated explainer's texts replace the grounded ones of short
    pairs, and the column `explained_by` says where. `state` is as in `GeneratedExplainer.explain`.
    """
    from parasure.explain.grounded import MORE_DETAIL, caveats, explain
    from parasure.explain.passages import explain_passages

    explain_once = cache(explain)  # pairs can repeat
    labels = results.select(pl.when(pl.col("reason").is_null()).then("prediction")).to_series()
    requests: list[Any] = list(zip(first, second, labels, strict=True))
    short = (request for request in requests if request[2] and passages.of(request[:2]) is None)
    generated_texts = generated.explain(list(short), state) if generated else {}
    texts: list[str | None] = []
    spans: list[dict[str, object]] = []
    records: dict[str, list[dict[str, object]]] = {"changes": [], "possible_changes": []}
    rows = results.select("reason", "status", "prediction", "prediction_set", "truncated").rows()
    sides = results["more_detail"].to_list() if "more_detail" in results else [None] * len(rows)
    for number, (request, (reason, status, *result)) in enumerate(zip(requests, rows, strict=True)):
        if status == "rejected":
            texts.append(None)
            continue
        pair, label = request[:2], request[2]
        findings = passages.of(pair)
        changes, possible = findings or ([], [])
        evidence: Sequence[Mapping[str, object]] = []
        if reason:
            texts.append(f"No label can be ruled out, because {reason}.")
        elif findings is None:
            text, evidence = explain_once(*request)
            text = generated_texts.get(request, text) + MORE_DETAIL[sides[number]]
            texts.append(text + caveats(status, *result))
            changes = changes_by_label(pair, label, sides[number])
        else:
            text, evidence = explain_passages(pair, label, changes)
            texts.append(text + caveats(status, *result))
            possible = still_possible(findings, result[1])
        spans += ({"number": number, **span} for span in evidence)
        for entries, found in zip(records.values(), (changes, possible), strict=True):
            entries += ({"number": number, **change.record(pair)} for change in found)
    explanations = pl.Series(texts, dtype=pl.String)
    table = pl.DataFrame(
        {
            "explanation": explanations,
            "evidence": _lists(spans, EVIDENCE, explanations),
            **{name: _lists(entries, CHANGE, explanations) for name, entries in records.items()},
        }
    )
    if generated:
        sources = [
            request[2] and (GENERATED if request in generated_texts else GROUNDED)
            for request in requests
        ]
        table = table.with_columns(explained_by=pl.Series(sources, dtype=pl.String))
    return results.hstack(table)


def _lists(entries: list[dict[str, object]], kind: pl.Struct, explanations: pl.Series) -> pl.Series:
    """Group entries by their row's `number`. A row without an explanation gets null."""
    # polars is slow to build lists of structs from Python objects, but quick to group flat rows.
    flat = pl.DataFrame(entries, {"number": pl.get_index_type(), **kind.to_schema()})
    grouped = flat.group_by("number").agg(entries=pl.struct(*kind.to_schema()))
    rows = explanations.to_frame("explanation").with_row_index("number")
    rows = rows.join(grouped, "number", "left", maintain_order="left")
    is_explained = pl.when(pl.col("explanation").is_not_null())
    entries_or_none = is_explained.then(pl.col("entries").fill_null(pl.lit([], pl.List(kind))))
    return rows.select(entries_or_none).to_series()


def _find_explainer(explainer: Explainer, bundle: Bundle) -> Path:
    location = bundle.location if explainer == GENERATED else explainer
    if explainer == GENERATED and location == GENERAL:
        raise ParameterError(
            "The general model has no generated explainer. Use --explainer grounded, or give the "
            "folder of one that `parasure run` has trained."
        )
    if is_url(location) or is_registered(location):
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
    folder = Path(bundle.location).with_name("explainer")
    if not (folder / ABOUT_FILE).is_file():
        raise ModelError(
            f"There is no generated explainer at {folder}. "
            "Give its folder as --explainer, or set the profile's explainer.model and train again."
        )
    return folder
