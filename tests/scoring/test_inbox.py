"""Each file of an inbox is scored once."""

import os
import shutil
import sys
import time
from functools import partial

import polars as pl
import pytest

from parasure import Scorer
from parasure.common.errors import BusyError, ModelError, ParameterError
from parasure.scoring.inbox import Inbox, InboxResult
from parasure.scoring.job import score_file
from parasure.tables.locations import Location
from parasure.tables.locks import locked
from support.bundles import UNSEEN, VALIDATION, edit_manifest, write
from support.servers import free_port, running
from support.workspace import ROOT

SCORE = partial(score_file, significance=0.1)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in/week 2").mkdir(parents=True)
    return tmp_path / "in"


@pytest.fixture
def empty(folder, small_bundle):
    def one_round(model=small_bundle, rescore=False, settle=0, job=SCORE):
        output = str(folder.with_name("out"))
        return Inbox(str(folder), output, partial(Scorer.load, model), job, rescore).empty(settle)

    return one_round


def test_a_file_is_scored_again_only_when_its_content_changes(folder, empty):
    file = write(UNSEEN, folder / "week 2/a [1].csv")
    assert empty().scored == ["week 2/a [1].csv"]
    assert empty(model="no model is loaded") == InboxResult()
    os.utime(file, (1, 1))
    assert empty(model="no model is loaded") == InboxResult()
    write(VALIDATION, file)
    assert empty().scored == ["week 2/a [1].csv"]
    assert pl.read_parquet(folder / "../out/week 2/a [1].csv.parquet", glob=False).height == 30


def test_rescoring_with_a_new_model_is_opt_in(folder, empty, small_copy):
    write(UNSEEN, folder / "a.csv")
    empty()
    assert empty(small_copy, rescore=True) == InboxResult()
    edit_manifest(small_copy, lambda manifest: manifest["provenance"].update(note="new"))
    assert empty(small_copy) == InboxResult()
    assert empty(small_copy, rescore=True).scored == ["a.csv"]
    assert empty(small_copy, rescore=True) == InboxResult()


def test_files_that_are_being_written_are_left(folder, empty):
    for name in ("new.csv", "old.csv", "old.csv.part", ".hidden.csv", "~$open.xlsx"):
        os.utime(write(UNSEEN, folder / name), (time.time() - 100 * (name != "new.csv"),) * 2)
    assert empty(settle=60) == InboxResult(scored=["old.csv"], unfinished=["new.csv"])

    def while_it_grows(*job):
        counts = SCORE(*job)
        with (folder / "new.csv").open("a") as file:
            file.write("One more.,And another.,paraphrase\n")
        return counts

    assert empty(job=while_it_grows) == InboxResult(unfinished=["new.csv"])
    assert empty().scored == ["new.csv"]
    assert pl.read_parquet(folder / "../out/new.csv.parquet").height == 61


def test_a_bad_file_is_set_aside_with_its_reason_and_the_others_go_on(folder, empty):
    (folder / "a.csv").write_text("id\n1\n")
    (folder / "b.csv").touch()
    write(UNSEEN, folder / "c.csv")
    done = empty()
    assert (list(done.set_aside), done.scored) == (["a.csv", "b.csv"], ["c.csv"])
    assert "two text columns" in (folder / "_failed/a.csv.reason.txt").read_text()
    (folder / "a.csv").write_text("id\n2\n")
    assert list(empty().set_aside) == ["a.csv"]
    kept = [(folder / f"_failed/{name}").read_text() for name in ("a.csv", "2/a.csv")]
    assert kept == ["id\n1\n", "id\n2\n"]


@pytest.mark.parametrize("name", ["damaged.parquet", "damaged.xlsx", "deep.jsonl", "cp1250.csv"])
def test_a_damaged_file_blocks_no_other(name, folder, empty):
    shutil.copy(ROOT / "tests/tables/failing" / name, folder)
    write(UNSEEN, folder / "z.csv")
    done = empty()
    assert (list(done.set_aside), done.scored) == ([name], ["z.csv"])
    assert "\n" not in done.set_aside[name]


@pytest.mark.parametrize(
    "damage", [lambda text: text[:30], lambda text: text.replace('l": "', 'l": "x')]
)
def test_a_damaged_record_has_its_file_scored_again(damage, folder, empty):
    write(UNSEEN, folder / "a.csv")
    empty()
    (record,) = folder.parent.glob("out/.inbox/*.json")
    record.write_text(damage(record.read_text()))
    assert empty().scored == ["a.csv"]
    assert empty() == InboxResult()


def test_a_fault_of_the_model_or_the_output_blames_no_file(folder, empty):
    write(UNSEEN, folder / "a.csv")
    with pytest.raises(ModelError):
        empty(model="gone")
    (folder / "../out/a.csv.parquet").mkdir(parents=True)
    (folder / "../out/a.csv.parquet/theirs.txt").touch()
    assert list(empty().failed) == ["a.csv"]
    assert (folder / "a.csv").exists()


def test_rounds_do_not_overlap_or_read_their_own_results(folder, empty):
    with locked(Location.at(folder.with_name("out") / ".inbox")), pytest.raises(BusyError):
        empty()
    with pytest.raises(ParameterError, match="inside the inbox"):
        Inbox(str(folder), str(folder / "out"), Scorer.load, SCORE, False)


def test_an_inbox_on_an_ftp_server_keeps_its_host(folder, small_bundle, tmp_path):
    write(UNSEEN, folder / "a.csv")
    port = free_port()
    command = [sys.executable, "-m", "pyftpdlib", "-i", "127.0.0.1", "-p", port, "-d", tmp_path]
    with running(command, tmp_path / "log", "starting FTP server"):
        url, load = f"ftp://127.0.0.1:{port}/in", partial(Scorer.load, small_bundle)
        assert Inbox(url, str(tmp_path / "out"), load, SCORE, False).empty(0).scored == ["a.csv"]
    assert pl.read_parquet(tmp_path / "out/a.csv.parquet").height == 60
