"""The trained text-to-text model that writes explanations."""

import hashlib
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from parasure.common.errors import ModelError, first_line
from parasure.common.files import digest, read_json
from parasure.common.labels import Pair
from parasure.explain.prompts import ABOUT_FILE, FORMAT_VERSION, output, parsed, prompt
from parasure.runtime.engines.quiet import quiet_transformers

_BATCH_SIZE = 32
_MAX_NEW_TOKENS = 128


@quiet_transformers()
def load_seq2seq(folder: Path, remedy: str) -> tuple[Any, Any]:
    """Load a text-to-text model in float32, and a tokenizer that reads "</s>" as plain text.

    Raises `ModelError`, ending with `remedy`, if the folder doesn't hold both.
    """
    problem = f"Can't load {folder} as a text-to-text model"
    try:
        model = AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=torch.float32)
        tokenizer = AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
    except Exception as error:  # each weight format and architecture raises its own kind
        raise ModelError(f"{problem} ({first_line(error)}). {remedy}") from error
    # Without tokenizer files, transformers builds an all but empty tokenizer and raises nothing.
    if len(tokenizer) <= 2 * len(tokenizer.all_special_tokens):
        raise ModelError(f"{problem} (it has no tokenizer files). {remedy}")
    return model, tokenizer


class Generator:
    """A trained explainer, loaded from its folder. A damaged folder raises `ModelError`."""

    def __init__(self, folder: Path, device: str = "cpu") -> None:
        self.labels = _read_labels(folder)
        self.model, self.tokenizer = load_seq2seq(folder, "Copy the explainer again.")
        self.model.to(device).eval()
        self._folder = folder

    def fingerprint(self) -> str:
        """Return a hash of what decides the output: the files and the kind of device."""
        files = sorted(filter(Path.is_file, self._folder.iterdir()))
        return hashlib.sha256(f"{digest(files)} {self.model.device.type}".encode()).hexdigest()

    def write(
        self,
        pairs: Sequence[Pair],
        labels: Sequence[str] | None = None,
        advance: Callable[[int], object] | None = None,
    ) -> list[tuple[str, str]]:
        """Generate a label and an explanation for each pair, or explain the given `labels`.

        An explanation that doesn't end within the token limit is empty. `advance` is called with
        the number of pairs in each finished batch.
        """
        prompts = [prompt(*pair) for pair in pairs]
        starts = [output(label, "") for label in labels] if labels else [""] * len(pairs)
        order = sorted(range(len(pairs)), key=lambda row: (starts[row], len(prompts[row])))
        results = [("", "")] * len(pairs)
        for start, alike in groupby(order, starts.__getitem__):
            rows = list(alike)
            for batch in (rows[at : at + _BATCH_SIZE] for at in range(0, len(rows), _BATCH_SIZE)):
                written = self._continued([prompts[row] for row in batch], start)
                for row, result in zip(batch, written, strict=True):
                    results[row] = result
                if advance:
                    advance(len(batch))
        return results

    @torch.no_grad()
    def _continued(self, prompts: list[str], start: str) -> list[tuple[str, str]]:
        """Generate a label and an explanation for each prompt, with output that begins `start`."""
        inputs = self.tokenizer(prompts, padding=True, return_tensors="pt").to(self.model.device)
        start_ids = self.tokenizer(start, add_special_tokens=False)["input_ids"]
        start_ids = [self.model.config.decoder_start_token_id, *start_ids]
        written = self.model.generate(
            **inputs,
            decoder_input_ids=torch.tensor([start_ids] * len(prompts), device=self.model.device),
            max_new_tokens=_MAX_NEW_TOKENS,
            do_sample=False,
            num_beams=1,
        )
        results = []
        for ids in written.tolist():
            label, text = parsed(self.tokenizer.decode(ids, skip_special_tokens=True))
            results.append((label, text if self.tokenizer.eos_token_id in ids[1:] else ""))
        return results


def _read_labels(folder: Path) -> tuple[str, ...]:
    try:
        about = read_json(folder / ABOUT_FILE)
        version = int(about["format_version"])
        labels = tuple(about["labels"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(
            f"{folder / ABOUT_FILE} is damaged ({first_line(error)}). Copy the explainer again."
        ) from error
    if version > FORMAT_VERSION:
        raise ModelError(
            f"{folder} has format version {version}, and this Parasure reads up to "
            f"{FORMAT_VERSION}. Upgrade Parasure."
        )
    return labels
