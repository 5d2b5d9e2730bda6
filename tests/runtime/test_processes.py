import os
import sys

import psutil
import pytest

from parasure.runtime import served
from parasure.runtime.engines.hardware import cores
from support.workspace import Workspace

pytestmark = pytest.mark.skipif(cores() < 2, reason="one core starts no process")


def test_pairs_that_other_processes_marked_get_the_same_logits(scorer, monkeypatch):
    pairs = [(f"It is {n} km.", f"It is {n % 7}  miles .") for n in range(300)]
    model, variables = scorer.bundle.model, dict(os.environ)
    expected = model.run(pairs).logits
    monkeypatch.setattr(served, "_MANY_TO_MARK", len(pairs))
    assert (model.run(pairs).logits == expected).all()
    assert any("LokyProcess" in " ".join(c.cmdline()) for c in psutil.Process().children())
    assert dict(os.environ) == variables


def test_the_processes_import_nothing_from_the_current_folder(tmp_path):
    (tmp_path / "random.py").write_text("open('imported', 'w')")
    code = """if True:
        from parasure.runtime.processes import map_in_processes
        print(*map_in_processes(abs, [-1, -2]))"""
    done = Workspace(tmp_path).run(sys.executable, "-P", "-c", code)
    assert (done.stdout, done.stderr) == ("1 2\n", "")
    assert not (tmp_path / "imported").exists()
