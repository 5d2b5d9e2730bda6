"""Making a bundle's model from any Hugging Face pair classifier."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from parasure.common.console import say
from parasure.common.errors import ModelError, ParameterError
from parasure.common.labels import LABELS, NOT_PARAPHRASE, PARAPHRASE, Examples
from parasure.conformal.significance import OTHERS
from parasure.export.int8 import add_int8
from parasure.export.onnx_export import export
from parasure.runtime.engines.quiet import quiet_transformers
from parasure.runtime.manifest import Manifest, read_manifest
from parasure.runtime.served import PAIRS
from parasure.training.model import copy_tokenizer, label_names, load_classifier
from parasure.training.pretrained import Pretrained, locate, resolve

_MOST_TOKENS = 256
_LABEL_NAME = re.compile(r"[a-z][a-z0-9_]*")


@dataclass(frozen=True)
class Classifier:
    """A trained Hugging Face pair classifier, with a label for each of its outputs."""

    pretrained: Pretrained
    model: Any
    outputs: dict[str, tuple[int, ...]]  # by label, as in `Manifest.outputs`

    @classmethod
    def load(cls, name: str, label_map: str | None) -> Self:
        """Load a Hub model or a folder. `label_map` is like `0=not_paraphrase,1=paraphrase`."""
        with _command_line_remedy():
            pretrained = resolve(name)
            loaded: Any = load_classifier(locate(pretrained), output_loading_info=True)
        model, loading_info = loaded
        if missing := sorted(loading_info["missing_keys"]):
            raise ModelError(
                f"{name} is not a trained classifier: it has no {missing[0]}. "
                "Give a model that is fine-tuned on sentence pairs."
            )
        return cls(pretrained, model, _outputs(name, label_names(model), label_map))

    @property
    def labels(self) -> tuple[str, ...]:
        """Return the bundle's labels, in the order of its logits."""
        return tuple(self.outputs)

    @quiet_transformers()
    def write(self, folder: Path, validation: Examples | None = None) -> Manifest:
        """Export the classifier into `folder`, as a bundle that is not yet calibrated.

        It gets an int8 back end only with `validation`, as calibration rows must decide nothing.
        """
        name = self.pretrained["name"]
        positions = getattr(self.model.config, "max_position_embeddings", 10**6)
        max_length = min(_MOST_TOKENS, positions - 2)  # RoBERTa's positions start at 2
        task = next((task for task, labels in LABELS.items() if labels == self.labels), "custom")
        training = {"encoder": self.pretrained, "recipe": {"max_length": max_length}}
        with tempfile.TemporaryDirectory(dir=folder) as copy, _command_line_remedy():
            copy_tokenizer(locate(self.pretrained), max_length, Path(copy))
            self.model.save_pretrained(copy)
            export(Path(copy), task, training, PAIRS, folder)
        manifest = read_manifest(folder)
        corpus = {"name": "unknown", "terms": f"Those of {name}."}
        changes = {"labels": self.labels, "outputs": tuple(self.outputs.values())}
        provenance = {**manifest.provenance, "corpus": corpus, "wrapped": self.pretrained}
        manifest.model_copy(update=changes | {"provenance": provenance}).save(folder)
        say(
            f"{name} gets normalised text, with the shorter sentence first. So it can't tell "
            "which sentence entails or answers the other."
        )
        if validation:
            add_int8(folder, validation.pairs, validation)
        return read_manifest(folder)


def _outputs(model: str, names: list[str], label_map: str | None) -> dict[str, tuple[int, ...]]:
    """Map each label to the numbers of the model's outputs that it stands for."""
    example = ",".join(f"{name}=LABEL" for name in names)
    remedy = f"Give each output of {model} a label, such as paraphrase: --label-map {example}."
    if label_map is None and not any(set(names) == set(labels) for labels in LABELS.values()):
        raise ParameterError(remedy)
    label_of: dict[int, str] = dict(enumerate(names)) if label_map is None else {}
    for item in label_map.split(",") if label_map is not None else ():
        key, _, label = (part.strip().lower() for part in item.rpartition("="))
        number = int(key) if key.isdecimal() else None
        if key in names:
            number = names.index(key)
        label = re.sub(r"[\s-]+", "_", label)
        is_label = _LABEL_NAME.fullmatch(label) and label != OTHERS
        if number is None or number >= len(names) or number in label_of or not is_label:
            raise ParameterError(f"--label-map can't have {item!r}. {remedy}")
        label_of[number] = label
    if missing := [name for number, name in enumerate(names) if number not in label_of]:
        raise ParameterError(f"--label-map lacks {missing[0]}. {remedy}")
    outputs = {
        label: tuple(n for n in sorted(label_of) if label_of[n] == label)
        for _, label in sorted(label_of.items())
    }
    if len(names) == 1:  # a single score: higher means the given label
        outputs[PARAPHRASE if label_of[0] == NOT_PARAPHRASE else f"not_{label_of[0]}"] = ()
    if len(outputs) < 2:
        raise ParameterError(f"--label-map needs two different labels. {remedy}")
    order = next((labels for labels in LABELS.values() if set(labels) == set(outputs)), outputs)
    return {label: outputs[label] for label in order}


@contextmanager
def _command_line_remedy() -> Iterator[None]:
    """Replace an error's remedy, since those of the pipeline name `params.yaml`."""
    try:
        yield
    except ModelError as error:
        cause = re.split(r"\. (?=Name |Check |Save |Use )", str(error))[0]
        raise ModelError(f"{cause}. Check --model, or give another classifier.") from error
