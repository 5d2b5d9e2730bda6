"""Running a trained explainer."""

import hashlib
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from parasure.common.errors import ModelError, first_line
from parasure.common.files import digest, read_json
from parasure.common.labels import Pair
from parasure.explain.prompts import ABOUT_FILE, FORMAT_VERSION, output, parsed, prompt

_BATCH = 32
_MOST_TOKENS = 128  # that it writes


def load_seq2seq(folder: Path, remedy: str) -> tuple[Any, Any]:
    """The model in float32, and its tokenizer, to which "</s>" in a sentence is text."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model = AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=torch.float32)
        tokenizer = AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
        if len(tokenizer) <= 2 * len(tokenizer.all_special_tokens):  # what it makes of no files
            raise ValueError("it has no tokenizer files")
    except Exception as error:  # each weight format and architecture raises its own kind
        raise ModelError(
            f"Can't load {folder} as a text-to-text model ({first_line(error)}). {remedy}"
        ) from error
    return model, tokenizer


class Generator:
    def __init__(self, folder: Path, device: str = "cpu") -> None:
        about = _read_about(folder)
        self.labels: tuple[str, ...] = tuple(about["labels"])
        self.model, self.tokenizer = load_seq2seq(folder, "Copy the explainer again.")
        self.model.to(device).eval()
        self._folder = folder

    def fingerprint(self) -> str:
        files = sorted(filter(Path.is_file, self._folder.iterdir()))
        return hashlib.sha256(f"{digest(files)} {self.model.device.type}".encode()).hexdigest()

    def write(
        self,
        pairs: Sequence[Pair],
        labels: Sequence[str] | None = None,
        advance: Callable[[int], object] | None = None,
    ) -> list[tuple[str, str]]:
        """A label and an explanation for each pair. With `labels`, it explains those.

        An explanation that doesn't come to an end is empty.
        """
        prompts = [prompt(*pair) for pair in pairs]
        starts = [output(label, "") for label in labels] if labels else [""] * len(pairs)
        order = sorted(range(len(pairs)), key=lambda row: (starts[row], len(prompts[row])))
        found = [("", "")] * len(pairs)
        for start, alike in groupby(order, starts.__getitem__):
            rows = list(alike)
            for batch in (rows[at : at + _BATCH] for at in range(0, len(rows), _BATCH)):
                written = self._continued([prompts[row] for row in batch], start)
                for row, each in zip(batch, written, strict=True):
                    found[row] = each
                if advance:
                    advance(len(batch))
        return found

    @torch.no_grad()
    def _continued(self, prompts: list[str], start: str) -> list[tuple[str, str]]:
        inputs = self.tokenizer(prompts, padding=True, return_tensors="pt").to(self.model.device)
        begun = self.tokenizer(start, add_special_tokens=False)["input_ids"]
        begun = [self.model.config.decoder_start_token_id, *begun]
        written = self.model.generate(
            **inputs,
            decoder_input_ids=torch.tensor([begun] * len(prompts), device=self.model.device),
            max_new_tokens=_MOST_TOKENS,
            do_sample=False,
            num_beams=1,
        )
        found = []
        for ids in written.tolist():
            label, text = parsed(self.tokenizer.decode(ids, skip_special_tokens=True))
            found.append((label, text if self.tokenizer.eos_token_id in ids[1:] else ""))
        return found


def _read_about(folder: Path) -> dict[str, Any]:
    try:
        about: dict[str, Any] = read_json(folder / ABOUT_FILE)
        version, _ = int(about["format_version"]), tuple(about["labels"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(
            f"{folder / ABOUT_FILE} is damaged ({first_line(error)}). Copy the explainer again."
        ) from error
    if version > FORMAT_VERSION:
        raise ModelError(
            f"{folder} has format version {version}, and this Parasure reads up to "
            f"{FORMAT_VERSION}. Upgrade Parasure."
        )
    return about
