"""Making a bundle's model from any Hugging Face pair classifier."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from parasure.common.console import say
from parasure.common.errors import ModelError, ParameterError, ParasureError, first_line
from parasure.common.labels import LABELS, NOT_PARAPHRASE, PARAPHRASE, Examples
from parasure.conformal.significance import OTHERS
from parasure.export.int8 import add_int8
from parasure.export.onnx_export import export
from parasure.runtime.manifest import Manifest, read_manifest
from parasure.runtime.served import PAIRS
from parasure.training.model import copy_tokenizer, label_names, load_classifier
from parasure.training.pretrained import Pretrained, locate, resolve

_LONGEST = 256
_NAME = re.compile(r"[a-z][a-z0-9_]*")


@dataclass(frozen=True)
class Classifier:
    pretrained: Pretrained
    model: Any
    outputs: dict[str, tuple[int, ...]]  # by label, as in `Manifest.outputs`

    @classmethod
    def load(cls, name: str, label_map: str | None) -> Self:
        """`label_map` is like `LABEL_0=not_paraphrase,LABEL_1=paraphrase`."""
        with _as_a_wrapped_model(name):
            pretrained = resolve(name)
            loaded: Any = load_classifier(locate(pretrained), output_loading_info=True)
        model, found = loaded
        if missing := sorted(found["missing_keys"]):
            raise ModelError(
                f"{name} is no trained classifier: it has no {missing[0]}. "
                "Give a model that is fine-tuned on sentence pairs."
            )
        return cls(pretrained, model, _outputs(name, label_names(model), label_map))

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.outputs)

    def write(self, folder: Path, validation: Examples | None = None) -> Manifest:
        """int8 needs `validation`, as calibration rows may decide nothing."""
        name, config = self.pretrained["name"], self.model.config
        # RoBERTa's positions start at 2.
        max_length = min(_LONGEST, getattr(config, "max_position_embeddings", 10**6) - 2)
        task = next((task for task, own in LABELS.items() if own == self.labels), "custom")
        training = {"encoder": self.pretrained, "recipe": {"max_length": max_length}}
        with tempfile.TemporaryDirectory(dir=folder) as copy, _as_a_wrapped_model(name):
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


def _outputs(model: str, own: list[str], label_map: str | None) -> dict[str, tuple[int, ...]]:
    example = ",".join(f"{name}=LABEL" for name in own)
    remedy = f"Give each output of {model} a label, such as paraphrase: --label-map {example}."
    if label_map is None and not any(set(own) == set(labels) for labels in LABELS.values()):
        raise ParameterError(remedy)
    given: dict[int, str] = dict(enumerate(own)) if label_map is None else {}
    for item in label_map.split(",") if label_map is not None else ():
        key, _, label = (part.strip().lower() for part in item.rpartition("="))
        number = own.index(key) if key in own else int(key) if key.isdecimal() else len(own)
        label = re.sub(r"[\s-]+", "_", label)
        if number >= len(own) or number in given or not _NAME.fullmatch(label) or label == OTHERS:
            raise ParameterError(f"--label-map can't have {item!r}. {remedy}")
        given[number] = label
    if missing := [name for number, name in enumerate(own) if number not in given]:
        raise ParameterError(f"--label-map lacks {missing[0]}. {remedy}")
    outputs = {
        label: tuple(n for n in sorted(given) if given[n] == label)
        for _, label in sorted(given.items())
    }
    if len(own) == 1:  # a score, for which more means that label
        outputs[PARAPHRASE if given[0] == NOT_PARAPHRASE else f"not_{given[0]}"] = ()
    if len(outputs) < 2:
        raise ParameterError(f"--label-map needs two different labels. {remedy}")
    order = next((labels for labels in LABELS.values() if set(labels) == set(outputs)), outputs)
    return {label: outputs[label] for label in order}


@contextmanager
def _as_a_wrapped_model(name: str) -> Iterator[None]:
    """The pipeline's remedies name `params.yaml`, which plays no part here."""
    try:
        yield
    except ModelError as error:
        cause = re.split(r"\. (?=Name |Check |Save |Use )", str(error))[0]
        raise ModelError(f"{cause}. Check --model, or give another classifier.") from error
    except (ParasureError, OSError):
        raise
    except Exception as error:  # each architecture fails in its own way
        raise ModelError(
            f"Can't run {name} on pairs ({first_line(error)}). Give another classifier."
        ) from error
