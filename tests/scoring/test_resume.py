"""Jobs that are interrupted, and what the next run may take from them."""

import errno
import json
import os
import re
import shutil
import signal
import subprocess
import sys

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from parasure import ParasureError, Scorer
from parasure.common.errors import user_message
from parasure.runtime.manifest import Manifest
from parasure.runtime.served import ServedModel, reference_logits
from parasure.scoring.job import score_file
from parasure.tables import records
from parasure.tables.options import ReadOptions
from parasure.tables.outputs import Output
from support.bundles import edit_manifest
from support.jobs import pairs_in, pairs_table, shards_in, start_scoring, wait_until

TABLE = pairs_table(12)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_job_resumes_to_the_same_bytes(
    stop, long_job, scorer, computed, bundle_folder, tmp_path
):
    (source, expected), output = long_job, tmp_path / "out.csv"
    output.write_text("old")
    job = start_scoring(
        *(source, "-o", output, "--model", bundle_folder),
        # A test run in the background would pass on that it ignores Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: shards_in(tmp_path), job)
    job.send_signal(signal.SIGSTOP)
    with pytest.raises(ParasureError, match="Another job is writing"):
        score_file(scorer, source, output, 0.1, state=tmp_path / "other state")
    job.send_signal(stop)
    job.send_signal(signal.SIGCONT)
    said = job.communicate()[1]
    assert (output.read_text(), "Traceback" in said) == ("old", False)
    assert ("same command" in said) == (stop == signal.SIGINT)
    done = pairs_in(shards_in(tmp_path))
    score_file(scorer, source, output, 0.1)
    assert 0 < len(computed) == 360 - done < 360
    assert output.read_bytes() == expected
    assert list(tmp_path.iterdir()) == [output]


@pytest.fixture
def in_parts(monkeypatch, tmp_path):
    monkeypatch.setattr(records, "CHUNK_ROWS", 6)
    monkeypatch.chdir(tmp_path)
    TABLE.write_csv("in.csv")


# Two parts of records, the schema, the plan, two shards, the output.
@pytest.mark.parametrize("files", range(7))
@pytest.mark.usefixtures("in_parts")
def test_a_full_disk_at_any_file_loses_no_shard(files, scorer, computed, monkeypatch, tmp_path):
    room = iter(range(files))

    def fill_up(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (tmp_path / "out.parquet").write_text("old")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fill_up)
        with pytest.raises(OSError, match="No space") as failure:
            score_file(scorer, "in.csv", "out.parquet", 0.1)
    assert user_message(failure.value).startswith("The disk is full")
    assert (tmp_path / "out.parquet").read_text() == "old"
    computed.clear()
    score_file(scorer, "in.csv", "out.parquet", 0.1)
    assert len(computed) == 12 - 6 * max(0, files - 4)
    assert_frame_equal(pl.read_parquet("out.parquet"), scorer.score(TABLE), abs_tol=1e-5)


@pytest.fixture
def state(in_parts, scorer, computed, monkeypatch, tmp_path):
    """Of a job that scored everything and then failed to write."""
    with monkeypatch.context() as patch:
        patch.delattr(Output, "write")
        with pytest.raises(AttributeError):
            score_file(scorer, "in.csv", "out.parquet", 0.1)
    computed.clear()
    return tmp_path / ".out.parquet.resume"


def assert_fresh(scorer, table, significance=0.1, columns=None):
    expected = scorer.score(table, significance, columns=columns)
    assert_frame_equal(pl.read_parquet("out.parquet"), expected, abs_tol=1e-5)


def test_the_state_has_the_documented_layout(state):
    def content(path):
        return re.fullmatch(rb"(?s)(.*)\n#xxh3:[0-9a-f]{32}", path.read_bytes())[1]

    plan = json.loads(content(state / "plan.json"))
    assert (plan["format_version"], len(plan["parts"])) == (2, 2)
    stored = pl.read_ipc(content(state / "records/000001.arrow")).columns
    assert stored == ["input:id", "input:sentence1", "input:sentence2", "reason", "pair"]
    shards = [(shard.name, len(content(shard))) for shard in shards_in(state)]
    assert shards == [("0-6.f8", 6 * 6 * 8)] * 2


def test_a_change_of_the_same_size_and_time_rescores_its_part(state, scorer, computed, tmp_path):
    before = (tmp_path / "in.csv").stat()
    changed = TABLE.with_columns(pl.col("sentence2").str.replace(" 11$", " 99"))
    changed.write_csv("in.csv")
    os.utime("in.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    score_file(scorer, "in.csv", "out.parquet", 0.1)
    assert len(computed) == 6
    assert_fresh(scorer, changed)


def test_other_columns_take_no_shard(state, scorer, computed):
    score_file(
        scorer, "in.csv", "out.parquet", 0.1, options=ReadOptions(columns=("id", "sentence2"))
    )
    assert len(computed) == 12
    assert_fresh(scorer, TABLE, columns=("id", "sentence2"))


def test_another_significance_needs_no_model_and_gives_its_own_sets(state, scorer, computed):
    score_file(scorer, "in.csv", "out.parquet", 0.6)
    assert computed == []
    assert_fresh(scorer, TABLE, 0.6)


def test_another_bundle_takes_no_shard(state, bundle_folder, tmp_path):
    def shorten(manifest):
        manifest["max_length"] = 8
        for name, backend in manifest["backends"].items():
            model = ServedModel(bundle_folder, Manifest(**manifest), name)
            backend["reference"] = reference_logits(model)

    edit_manifest(shutil.copytree(bundle_folder, tmp_path / "short"), shorten)
    short = Scorer.load(tmp_path / "short")
    score_file(short, "in.csv", "out.parquet", 0.1)
    assert_fresh(short, TABLE)


def with_a_bit_flipped(content):
    return content[:20] + bytes([content[20] ^ 1]) + content[21:]


@pytest.mark.parametrize("damage", [lambda content: content[:50], with_a_bit_flipped])
def test_damaged_state_is_made_again_and_the_rest_is_kept(damage, state, scorer, computed):
    for path in (shards_in(state)[0], state / "records/000001.arrow"):
        path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ParasureError, match=r"damaged.*same command again"):
        score_file(scorer, "in.csv", "out.parquet", 0.1)
    score_file(scorer, "in.csv", "out.parquet", 0.1)
    assert len(computed) == 6
    assert_fresh(scorer, TABLE)


def test_a_newer_releases_state_is_left_alone(state, scorer):
    (state / "plan.json").write_text('{"format_version": 99}')
    with pytest.raises(ParasureError, match="Upgrade Parasure"):
        score_file(scorer, "in.csv", "out.parquet", 0.1)
    assert len(shards_in(state)) == 2


@pytest.mark.slow
def test_the_score_stage_resumes(long_job, workspace, bundle_folder):
    for task in ("spt", "binary"):
        shutil.copytree(bundle_folder, workspace.path / "models" / task, copy_function=os.link)
    shutil.copy(long_job[0], workspace.path / "data/samples/pairs.csv")
    command = [sys.executable, "-m", "parasure.stages", "score", "sample"]
    with subprocess.Popen(command, cwd=workspace.path, stderr=subprocess.PIPE) as stage:
        wait_until(lambda: shards_in(workspace.path / ".checkpoints"), stage)
        stage.kill()
    done = pairs_in(shards_in(workspace.path / ".checkpoints"))
    said = workspace.run("dvc", "repro", "--single-item", "score@sample").stderr
    assert f"Resuming: {done} of 360" in said
    scored = pl.read_parquet(workspace.path / "data/scored/sample.parquet")
    assert scored["prob_precise"].equals(pl.read_csv(long_job[1])["prob_precise"])
