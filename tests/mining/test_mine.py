"""`parasure mine` and `parasure deduplicate`, with a real embedder and a real bundle."""

import json
import subprocess

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from parasure import Scorer
from parasure.common.errors import CalibrationWarning, DataError, ModelError, ParameterError
from parasure.mining.job import mine_file
from parasure.mining.settings import Search
from support.commands import invoke
from support.corpora import starter_pairs
from support.jobs import program, shards_in, wait_until

# To the small bundle, a pair is a paraphrase unless it has `not`.
TEXTS = [
    "Bus 300 is late.",
    "Tomatoes ripen faster in a warm kitchen.",
    "Bus 300 is so delayed.",
    "",
    "Bus 300 is not delayed.",
    "Bus 300  is so delayed. ",
    "Tomatoes ripen faster in a warm kitchen.",
    "=A glacier has lost a third of its ice.",
]


@pytest.fixture
def texts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pl.DataFrame({"id": [f"{n:03}" for n in range(len(TEXTS))], "text": TEXTS})
    table.with_columns(reason=pl.lit("mine")).write_csv("texts.csv")
    return table


@pytest.fixture
def mine(small_bundle):
    return lambda *arguments: invoke("mine", *arguments, "--model", small_bundle)


def read_csv(name):
    return pl.read_csv(name, infer_schema=False)


def positions(table):
    return table.select(pl.col("position1", "position2").cast(pl.Int64)).rows()


def test_each_pair_is_written_once_with_what_score_gives_it(texts, mine, small_bundle, tmp_path):
    done = mine("texts.csv", "-o", "pairs.parquet", "--explain", "--fast", "--json")
    pairs = pl.read_parquet("pairs.parquet")
    assert positions(pairs) == [(0, 2), (0, 4), (1, 6), (2, 4), (2, 5)]
    assert pairs["id2"].to_list() == ["002", "004", "006", "004", "005"]
    assert pairs["sentence2"].to_list() == [TEXTS[at] for at in pairs["position2"]]
    assert (pairs["similarity"] == 1).to_list() == [False, False, True, False, True]
    own = pairs[:, : pairs.columns.index("row")]
    assert_frame_equal(pairs, Scorer.load(small_bundle, fast=True).score(own, explain=True))
    assert json.loads(done.stdout)["candidates"] == 5
    assert done.stderr.index("takes about") < done.stderr.index("Scoring:")
    assert "not drawn like the calibration pairs" in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["pairs.parquet", "texts.csv"]


def test_copies_and_a_crowd_of_like_texts_make_no_quadratic_work(texts, small_bundle, tmp_path):
    crowd = [f"Bus {n} is late." for n in range(40)]
    (tmp_path / "many.txt").write_text("\n".join(crowd + crowd[:1] * 3000))
    search = Search(neighbours=2, min_similarity=0)
    counts = mine_file(Scorer.load(small_bundle), ["many.txt"], "pairs.parquet", search=search)
    assert 3000 + 40 <= counts["rows"] <= 3000 + 2 * 40


def test_groups_and_a_deduplicated_copy_lose_no_record(texts, mine):
    flags = "--only", "duplicates", "--groups", "groups.csv", "--deduplicated", "clean.csv"
    mine("texts.csv", "-o", "pairs.parquet", "--explain", *flags)
    clean, removed = read_csv("clean.csv"), read_csv("clean.removed.csv")
    assert clean.columns == ["id", "text", "reason"]
    assert clean["id"].to_list() == ["000", "001", "003", "004", "007"]
    assert clean["text"][-1] == f"'{TEXTS[-1]}"
    assert removed.select("id", "reason_input", "reason", "kept_id", "kept_text").rows() == [
        ("002", "mine", "paraphrase", "000", TEXTS[0]),
        ("005", "mine", "paraphrase", "000", TEXTS[0]),  # not 002, which is gone
        ("006", "mine", "identical", "001", TEXTS[1]),
    ]
    groups = read_csv("groups.csv").select("group", "id").rows()
    assert groups == [("0", "000"), ("0", "002"), ("0", "005"), ("1", "001"), ("1", "006")]
    pairs = pl.read_parquet("pairs.parquet")
    assert (positions(pairs), pairs["row"].to_list()) == ([(0, 2), (0, 5), (1, 6)], [0, 1, 2])
    for row in pairs.to_dicts():
        for span in row["evidence"]:
            assert row[f"sentence{span['sentence']}"][span["start"] : span["end"]] == span["text"]


def test_against_another_list_only_this_one_loses_texts(texts, mine, tmp_path):
    training = pl.DataFrame({"prompt": ["Bus 300 is late.", "It snows.", "Bus 300 is late."]})
    training.write_ndjson("train.jsonl")
    (tmp_path / "test.txt").write_text("\n".join(TEXTS))
    mine("test.txt", "--against", "train.jsonl", "-o", "pairs.csv", "--deduplicated", "clean.txt")
    assert positions(read_csv("pairs.csv")) == [(0, 0), (2, 0), (4, 0), (5, 0)]
    kept = [TEXTS[at] for at in (1, 3, 4, 6, 7)]
    assert (tmp_path / "clean.txt").read_text().splitlines() == kept
    assert read_csv("clean.removed.csv")["reason"].to_list() == ["identical", *["paraphrase"] * 2]


def test_only_contradictions(bundle_folder, scorer, texts, tmp_path):
    pairs = starter_pairs()[:30]
    lines = [pair[name] for pair in pairs for name in ("sentence1", "sentence2")]
    (tmp_path / "list.txt").write_text("\n".join(lines))
    mine_file(scorer, ["list.txt"], "all.parquet")
    mine_file(scorer, ["list.txt"], "some.parquet", only="contradictions")
    expected = pl.read_parquet("all.parquet").filter(prediction="contradiction")
    assert expected.height
    assert_frame_equal(pl.read_parquet("some.parquet").drop("row"), expected.drop("row"))


@pytest.mark.parametrize("only", [(), ("--only", "duplicates")])
def test_a_list_without_related_texts_gives_the_usual_columns(texts, mine, tmp_path, only):
    (tmp_path / "one.txt").write_text("It snows.\n")
    flags = "--explain", "--groups", "groups.csv", "--deduplicated", "clean.txt"
    mine("one.txt", "-o", "pairs.csv", *flags, *only)
    assert {"sentence1", "similarity", "prediction", "evidence"} <= set(
        read_csv("pairs.csv").columns
    )
    assert read_csv("pairs.csv").height == read_csv("groups.csv").height == 0
    assert (tmp_path / "clean.txt").read_text() == "It snows.\n"


def test_a_sheet_decides_which_removals_are_carried_out(texts, mine, small_bundle, tmp_path):
    mine("texts.csv", "-o", "pairs.csv", "--only", "duplicates")
    invoke("sample", "pairs.csv", "-o", "sheet.csv")
    marks = pl.when(id2="002").then(pl.lit("no")).when(id2="005").then(pl.lit("no"))
    read_csv("sheet.csv").with_columns(label=marks.otherwise(pl.lit("yes"))).write_csv("sheet.csv")
    select = "select", "pairs.csv", "-o", "sure.csv", "--label", "paraphrase"
    invoke(*select, "--labelled", "sheet.csv")
    invoke("deduplicate", "texts.csv", "--pairs", "sure.csv", "-o", "clean.parquet")
    removed = pl.read_parquet("clean.removed.parquet").select("id", "kept_id", "reason")
    assert removed.rows() == [("005", "002", "identical"), ("006", "001", "identical")]
    assert pl.read_parquet("clean.parquet").height == len(TEXTS) - 2
    with pytest.warns(CalibrationWarning, match="Mined pairs are not drawn like"):
        invoke(*select, "--model", small_bundle)

    texts.reverse().write_csv("other.csv")
    with pytest.raises(DataError, match="has another text for position"):
        invoke("deduplicate", "other.csv", "--pairs", "sure.csv", "-o", "clean.parquet")
    mine("texts.csv", "-o", "all.csv")
    with pytest.raises(DataError, match="--only duplicates"):
        invoke("deduplicate", "texts.csv", "--pairs", "all.csv", "-o", "clean.parquet")


@pytest.mark.parametrize(
    ("flags", "error", "message"),
    [
        (("--only", "contradictions"), ParameterError, "no label contradiction"),
        (("--groups", "g.csv", "--against", "texts.csv"), ParameterError, "within one list"),
        (("--groups", "pairs.csv"), ParameterError, "Two files would be at"),
        (("--deduplicated", "texts.csv"), ParameterError, "is the input itself"),
        (("--deduplicated", "clean.txt"), DataError, "lose the input's other columns"),
        (("--label", "paraphrase"), ParameterError, "--label says what a duplicate is"),
        (("--groups", "g.csv", "--label", "same"), ParameterError, "'same' is no label"),
        (("--column", "body"), DataError, "no column 'body'"),
        (("--embedder", "."), ModelError, "Can't load the embedder"),
    ],
)
def test_a_mistake_is_named_before_any_work(texts, mine, tmp_path, flags, error, message):
    with pytest.raises(error, match=message):
        mine("texts.csv", "-o", "pairs.csv", *flags)
    assert [path.name for path in tmp_path.iterdir()] == ["texts.csv"]


def test_a_killed_job_resumes_with_its_candidates(texts, mine, small_bundle, tmp_path):
    (tmp_path / "many.txt").write_text("\n".join(f"Bus {n} is late." for n in range(600)))
    assert "Nothing was scored" in mine("many.txt", "-o", "pairs.csv", "--dry-run").stderr
    command = program("parasure"), "mine", "many.txt", "-o", "pairs.csv", "--model", small_bundle
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: shards_in(tmp_path), process, pause=0.002)
        process.kill()
    assert not (tmp_path / "pairs.csv").exists()
    said = mine("many.txt", "-o", "pairs.csv").stderr
    assert "Using the candidates" in said
    assert "Resuming" in said
    mine("many.txt", "-o", "unbroken.csv")
    assert (tmp_path / "pairs.csv").read_bytes() == (tmp_path / "unbroken.csv").read_bytes()
