"""Finding a pretrained model, in a folder, on the Hub or as `general`, at a fixed revision."""

from pathlib import Path
from typing import TypedDict

from huggingface_hub import snapshot_download

from parasure.common.errors import ModelError, ParameterError, first_line
from parasure.common.files import digest, read_json
from parasure.runtime import general
from parasure.training.settings import Recipe

_BESIDE_THE_WEIGHTS = [
    "config.json",
    "tokenizer*",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.*",
    "merges.txt",
    "*.model",
]
_WEIGHTS = ("model*.safetensors*", "pytorch_model*.bin*")


class Pretrained(TypedDict):
    """A pretrained model's name or folder, pinned to a revision."""

    name: str
    revision: str  # a Hub commit, or a hash of the model's files


def resolve(encoder: str) -> Pretrained:
    """Pin `general`, a folder, `name` or `name@revision` to its revision, and download it.

    A model that is in the local cache is used as it is, so this works offline and an upload to
    the Hub doesn't retrain anything.
    """
    if encoder in (general.GENERAL, general.STUDENT):
        return {"name": encoder, "revision": general.version()}
    if Path(encoder).is_dir():
        files = sorted(path for path in Path(encoder).iterdir() if path.is_file())
        return {"name": encoder, "revision": digest(files)}
    name, _, revision = encoder.partition("@")
    return {"name": name, "revision": _snapshot(name, revision or None).name}


def locate(model: Pretrained) -> Path:
    """Return the local folder of a pinned model, downloading it if it is not cached."""
    if model["name"] in (general.GENERAL, general.STUDENT):
        return general.merged_model(model["name"])
    folder = Path(model["name"])
    return folder if folder.is_dir() else _snapshot(model["name"], model["revision"])


def check_fit(model: Pretrained, recipe: Recipe) -> None:
    """Raise `ParameterError` if the recipe needs more positions or layers than the model has."""
    config = read_json(locate(model) / "config.json")
    depth = config.get("num_hidden_layers") or config.get("n_layers")
    limits = [
        ("max_length", recipe.max_length, config.get("max_position_embeddings")),
        ("layers", recipe.layers or 0, depth),
        ("frozen_layers", recipe.frozen_layers, recipe.layers or depth),
    ]
    for name, value, limit in limits:
        if limit and value > limit:
            raise ParameterError(
                f"params.yaml: {name} is {value} for {model['name']}. Lower it to {limit} or less."
            )


def _snapshot(name: str, revision: str | None) -> Path:
    """Return the model's folder, preferring the cache to the Hub and safetensors to pickles."""
    for cached in (True, False):
        for weights in _WEIGHTS:
            try:
                folder = Path(
                    snapshot_download(
                        name,
                        revision=revision,
                        allow_patterns=[*_BESIDE_THE_WEIGHTS, weights],
                        local_files_only=cached,
                    )
                )
            except Exception as error:  # the Hub's errors share no base class with its client's
                if cached:
                    continue
                raise ModelError(
                    f"Can't download the model {name} ({first_line(error)}). Check its name in "
                    "params.yaml and the network, or name a folder that holds the model."
                ) from error
            if any(folder.glob(weights)):
                return folder
    raise ModelError(f"{name} has no PyTorch or safetensors weights. Name another encoder.")
