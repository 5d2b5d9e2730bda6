"""The workspace in which `gpu.py` runs the pipeline's stages: our corpus, and random encoders."""

import shutil
import time
from importlib import import_module
from pathlib import Path
from typing import Any

from random_models import train_tokenizer, write_classifier, write_t5
from ruamel.yaml import YAML

from parasure.common.console import say
from parasure.common.files import write_json
from parasure.common.params import PARAMS_FILE, read_params
from parasure.corpus.sources.general import read_general
from parasure.text.sentences import is_passage

ROOT = Path(__file__).resolve().parent.parent
ANNOTATIONS = Path("data/annotations")
SHORT = 200  # characters


def write_workspace(full_size: bool) -> None:
    """Fill the current folder. At full size, the encoders have DeBERTa-v3's shapes."""
    for folder in (ANNOTATIONS, Path("data/samples")):
        shutil.copytree(ROOT / folder, folder)
    rows = read_general(ANNOTATIONS).select("sentence1", "sentence2", "label")
    # Passages would need the embedder, which can't be downloaded without a network.
    is_short = [all(len(t) <= SHORT and not is_passage(t) for t in row[:2]) for row in rows.rows()]
    rows = rows.filter(is_short)
    # Paraphrases are then the fewer, so a verifier that learns little accepts irrelevant pairs.
    balanced = rows.group_by("label", maintain_order=True).head(1200 if full_size else 80)
    balanced.write_csv("corpus.csv")
    texts = rows if full_size else rows.head(1000)
    tokenizer = train_tokenizer([*texts["sentence1"], *texts["sentence2"]])
    large, small = ("base", "xsmall") if full_size else ("tiny", "tiny")
    write_classifier("deberta-v2", large, tokenizer, Path("large"))
    write_classifier("deberta-v2", small, tokenizer, Path("small"))
    write_classifier("bert", "tiny", tokenizer, Path("bert"))
    write_t5(tokenizer, Path("t5"))
    profile = {
        "nli_encoder": "small",
        "binary": {"encoder": "small", "layers": 2, "epochs": 3, "class_weight_power": 0},
        "augment": {"edited": 100, "general": 100, "starter": 100, "binary": 100},
        "spt": {
            "encoder": "large",
            "batch_size": 32,
            "learning_rate": 5e-5,
            "marks": True,
            "finishing": {"other_rows": 50, "learning_rate": 2e-5},
        },
        "student": {"encoder": "small", "layers": None, "extra_pairs": 100, "epochs": 1},
        "audit": {"encoder": "bert", "rows": 200, "folds": 2, "epochs": 1},
        "explainer": {"model": "t5", "label_rows": 32, "rows": 64, "epochs": 1},
    }
    params = {
        "profile": "random",
        "corpus": {"name": "general", "path": "corpus.csv", "hub": {"paws": None}},
        "evaluation": {"bootstraps": 20, "redraws": 20},
        "score": {"corpora": {"sample": {"path": "data/samples/pairs.csv"}}},
        "profiles": {"random": profile},
    }
    write_json(PARAMS_FILE, params)  # JSON is YAML


def set_params(**sections: Any) -> None:
    write_json(PARAMS_FILE, read_params() | sections)
    run_stage("sources")


def run_stage(name: str, *arguments: str) -> None:
    began = time.perf_counter()
    import_module(f"parasure.stages.{name}").main(*arguments)
    say(f"{' '.join([name, *arguments])} took {time.perf_counter() - began:.0f} s.")


def run_pipeline() -> None:
    """Run the stages of `dvc.yaml` in this process, but for the one that only logs to MLflow."""
    stages = YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"]
    stages["score"]["foreach"] = read_params()["score"]["corpora"]
    del stages["record"]
    for name, stage in stages.items():
        for arguments in zip(stage["foreach"]) if "foreach" in stage else [()]:
            run_stage(name, *arguments)
