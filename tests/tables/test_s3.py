"""Against MinIO, a real S3-compatible server."""

import io
import json
import os
import shutil
import signal
import time
import uuid
from functools import partial

import polars as pl
import pytest
import s3fs

from parasure import ParasureError, Scorer
from parasure.corpus.sources.own import read_own
from parasure.corpus.sources.settings import CorpusSettings
from parasure.mining.job import mine_file
from parasure.scoring.inbox import Inbox, InboxResult
from parasure.scoring.job import score_file
from parasure.tables.locations import Location
from parasure.tables.locks import LEASE_SECONDS, locked
from support.jobs import pairs_table, start_scoring, wait_until
from support.servers import free_port, running

pytestmark = pytest.mark.slow

TABLE = pairs_table(6)


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    if not shutil.which("minio"):
        assert not os.environ.get("CI"), "minio is not on PATH"
        pytest.skip("minio is not on PATH")
    folder, address = tmp_path_factory.mktemp("minio"), f"127.0.0.1:{free_port()}"
    user, password = "tests", uuid.uuid4().hex
    variables = {
        "MINIO_ROOT_USER": user,
        "MINIO_ROOT_PASSWORD": password,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
        "MINIO_CALLHOME_ENABLE": "off",
        "AWS_ACCESS_KEY_ID": user,
        "AWS_SECRET_ACCESS_KEY": password,
        "AWS_ENDPOINT_URL": f"http://{address}",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    command = ["minio", "server", "--address", address, "--certs-dir", folder, folder / "data"]
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        for name, value in variables.items():
            patch.setenv(name, value)
        with running(command, folder / "log", "API:"):
            yield s3fs.S3FileSystem(use_listings_cache=False)


@pytest.fixture
def bucket(s3):
    name = uuid.uuid4().hex
    s3.mkdir(name)
    return f"s3://{name}"


def names(s3, bucket):
    return [path.partition("/")[2] for path in s3.find(bucket)]


def test_a_job_that_is_all_on_s3_resumes_after_a_kill(
    s3, bucket, long_job, bundle_folder, scorer, computed
):
    source, output, state = (f"{bucket}/{name}" for name in ("in [1].csv", "out.csv", "state"))
    s3.put_file(str(long_job[0]), source)
    s3.put(str(bundle_folder), f"{bucket}/model", recursive=True)
    job = start_scoring(source, "-o", output, "--state", state, "--model", f"{bucket}/model")
    wait_until(lambda: any(name.endswith(".f8") for name in names(s3, bucket)), job)
    job.send_signal(signal.SIGSTOP)
    with pytest.raises(ParasureError, match="Another job is writing"):
        score_file(scorer, source, output, 0.1, state=state)
    job.kill()
    job.communicate()
    assert not s3.exists(output)
    score_file(scorer, source, output, 0.1, state=state)
    assert 0 < len(computed) < 360
    assert s3.cat_file(output) == long_job[1]
    left = [name for name in names(s3, bucket) if not name.startswith("model/")]
    assert left == ["in [1].csv", "out.csv"]


def test_folders_and_globs_are_read_and_a_folder_is_replaced(s3, bucket, scorer):
    for name, write in (("a.parquet", TABLE[:2].write_parquet), ("b.xlsx", TABLE[2:].write_excel)):
        write(content := io.BytesIO())
        s3.pipe_file(f"{bucket}/in/{name}", content.getvalue())
    TABLE.write_parquet(earlier := io.BytesIO(), metadata={"parasure": "{}"})
    s3.pipe_file(f"{bucket}/out/part-00007.parquet", earlier.getvalue())
    for source in ("in", "in/*"):
        score_file(scorer, f"{bucket}/{source}", f"{bucket}/out/", 0.1)
        assert names(s3, bucket)[2:] == ["out/_SUCCESS", "out/part-00000.parquet"]
        scored = pl.read_parquet(s3.cat_file(f"{bucket}/out/part-00000.parquet"))
        assert scored.select(TABLE.columns).equals(TABLE)


def test_another_machines_lease_holds_until_it_runs_out(s3, bucket):
    def lease(age):
        held = {"owner": "worker-2:/lock", "job": "theirs", "renewed": time.time() - age}
        s3.pipe_file(f"{bucket}/.out.csv.lock", json.dumps(held).encode())

    output = Location.at(f"{bucket}/out.csv")
    lease(age=0)
    with pytest.raises(ParasureError, match="It runs on worker-2"), locked(output):
        pass
    lease(age=LEASE_SECONDS + 1)
    with locked(output) as check:
        check()
        lease(age=0)
        with pytest.raises(ParasureError, match="took over"):
            check()
    assert names(s3, bucket) == [".out.csv.lock"]


def test_what_is_missing_or_forbidden_is_named(s3, bucket, scorer, bundle_folder, tmp_path):
    s3.pipe_file(f"{bucket}/in.csv", TABLE.write_csv().encode())
    with pytest.raises(ParasureError, match=f"no model bundle at {bucket}/model"):
        Scorer.load(f"{bucket}/model")
    with pytest.raises(ParasureError, match=f"no file at {bucket}/gone.csv"):
        score_file(scorer, f"{bucket}/gone.csv", tmp_path / "out.csv", 0.1)
    with pytest.raises(ParasureError, match="is the input itself"):
        score_file(scorer, f"{bucket}/in.csv", f"{bucket}/in.csv", 0.1)
    with pytest.raises(ParasureError, match="Can't use s3://mistyped/"):
        score_file(scorer, f"{bucket}/in.csv", "s3://mistyped/out.csv", 0.1)
    arguments = (f"{bucket}/in.csv", "-o", tmp_path / "out.csv", "--model", bundle_folder)
    job = start_scoring(*arguments, env=os.environ | {"AWS_SECRET_ACCESS_KEY": "wrong"})
    (line,) = job.communicate()[1].splitlines()
    assert line.startswith(f"error: Can't use {bucket}/in.csv")
    assert "credentials" in line


def test_the_stage_scores_a_url_and_dvc_pushes_it(s3, bucket, workspace, finished):
    s3.pipe_file(f"{bucket}/in.csv", TABLE.write_csv(separator=":").encode())
    shutil.copytree(finished[0].path / "models", workspace.path / "models", copy_function=os.link)
    workspace.set({"score.corpora.mine": {"path": f"{bucket}/in.csv", "separator": ":"}})
    assert workspace.repro("--single-item", "score@mine") == {"score@mine"}
    scored = workspace.path / "data/scored/mine.parquet"
    assert pl.read_parquet(scored).select(TABLE.columns).equals(TABLE)
    workspace.run("dvc", "remote", "add", "--default", "store", f"{bucket}/dvc")
    workspace.run("dvc", "push", "score@mine")
    assert scored.read_bytes() in s3.cat(s3.find(f"{bucket}/dvc")).values()


def test_an_inbox_on_s3_scores_each_file_once(s3, bucket, small_bundle):
    s3.pipe_file(f"{bucket}/in/a [1].csv", TABLE.write_csv().encode())
    s3.pipe_file(f"{bucket}/in/bad.csv", b"id\n1\n")
    load, job = partial(Scorer.load, small_bundle), partial(score_file, significance=0.1)
    inbox = Inbox(f"{bucket}/in", f"{bucket}/out", load, job, rescore=False)
    assert inbox.empty(settle_seconds=600) == InboxResult(unfinished=["a [1].csv", "bad.csv"])
    done = inbox.empty(settle_seconds=0)
    assert (done.scored, list(done.set_aside)) == (["a [1].csv"], ["bad.csv"])
    assert inbox.empty(settle_seconds=0) == InboxResult()
    assert [name for name in names(s3, bucket) if ".inbox" not in name] == [
        "in/_failed/bad.csv",
        "in/_failed/bad.csv.reason.txt",
        "in/a [1].csv",
        "out/a [1].csv.parquet",
    ]


def test_a_list_is_mined_and_deduplicated_on_s3(s3, bucket, small_bundle):
    s3.pipe_file(f"{bucket}/in.txt", b"Bus 300 is late.\nIt snows.\nBus 300 is late.\n")
    outputs = {"groups": f"{bucket}/groups.csv", "deduplicated": f"{bucket}/clean.txt"}
    job = Scorer.load(small_bundle), [f"{bucket}/in.txt"], f"{bucket}/pairs.csv"
    mine_file(*job, **outputs, state=f"{bucket}/state", dry_run=True)
    assert any(name.startswith("state/") for name in names(s3, bucket))
    mine_file(*job, **outputs, state=f"{bucket}/state")
    assert s3.cat_file(f"{bucket}/clean.txt") == b"Bus 300 is late.\nIt snows.\n"
    left = ["clean.removed.csv", "clean.txt", "groups.csv", "in.txt", "pairs.csv"]
    assert [name for name in names(s3, bucket) if name != "clean.review.csv"] == left


def test_a_labelled_corpus_is_read_from_s3(s3, bucket):
    s3.pipe_file(f"{bucket}/mine.csv", TABLE.with_columns(label=pl.lit("yes")).write_csv().encode())
    hub = {"mrpc": None, "paws": None}
    settings = CorpusSettings(name="mine", allow_starter=False, hub=hub, path=f"{bucket}/mine.csv")
    rows, tasks = read_own(settings)
    assert (rows["sentence1"].to_list(), tasks) == (TABLE["sentence1"].to_list(), ["binary"])
