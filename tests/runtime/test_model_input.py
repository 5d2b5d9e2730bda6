import json
import shutil

import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from parasure import Scorer
from parasure.common.errors import ModelError
from parasure.runtime.model_input import model_input
from parasure.text.tokens import PairEncoder
from parasure.training.model import copy_tokenizer, input_format
from parasure.training.settings import Recipe

PAIR = ("The lake is said to be 3  km long .", "The lake is 5 miles long.")


@pytest.mark.parametrize(("task", "has_marks"), [("spt", True), ("binary", False)])
def test_the_bare_model_gives_the_bundles_logits(task, has_marks, bundle_folder, small_bundle):
    bundle = bundle_folder if task == "spt" else small_bundle
    model = AutoModelForSequenceClassification.from_pretrained(bundle / "transformers")
    texts = model_input(*PAIR, model.config)
    assert ("[conflict]" in texts[0]) == has_marks
    with torch.no_grad():
        inputs = AutoTokenizer.from_pretrained(bundle / "transformers")(*texts, return_tensors="pt")
        logits = model(**inputs).logits.numpy()
    served = Scorer.load(bundle, precision="float32").bundle.model.run([PAIR]).logits
    assert served == pytest.approx(logits, abs=1e-3)


def test_the_student_reads_what_its_teacher_reads(bundle_folder):
    teacher, student = (PairEncoder(bundle_folder / f"{n}transformers", 64) for n in ("", "fast/"))
    assert student.encode([PAIR]) == teacher.encode([PAIR])


def test_a_copy_keeps_the_marks_unless_the_recipe_says_otherwise(small_bert, tmp_path):
    def length(source, name, marks):
        changes = None if marks is None else input_format((), Recipe(marks=marks))
        return len(copy_tokenizer(source, 64, tmp_path / name, changes).encode([PAIR])[0].ids)

    plain = length(small_bert, "plain", None)
    assert length(small_bert, "marked", True) == plain + 6
    assert length(tmp_path / "marked", "kept", None) == plain + 6
    assert length(tmp_path / "marked", "dropped", False) == plain


def test_marks_of_a_later_version_are_refused(bundle_folder, tmp_path):
    shutil.copy(bundle_folder / "transformers/tokenizer.json", tmp_path)
    (tmp_path / "config.json").write_text(json.dumps({"parasure_marks": 3}))
    with pytest.raises(ModelError, match=r"marks of version 3.*Upgrade"):
        PairEncoder(tmp_path, 64)
