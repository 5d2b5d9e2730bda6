"""`parasure mine` and `parasure deduplicate`, with a real embedder and a real bundle."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from parasure import Scorer
from parasure.common.errors import DataError, ModelError, ParameterError
from parasure.mining.job import mine_file
from parasure.mining.settings import SearchSettings
from support.commands import invoke
from support.corpora import starter_pairs
from support.jobs import program, shards_in, wait_until

FAILING = Path(__file__).parent / "failing"
# To the small bundle, a pair is a paraphrase unless it has `not`.
TEXTS = [
    "Bus 300 is running late.",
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
    search = SearchSettings(neighbours=2, min_similarity=0)
    counts = mine_file(Scorer.load(small_bundle), ["many.txt"], "pairs.parquet", search=search)
    assert 3000 + 40 <= counts["rows"] <= 3000 + 2 * 40


def test_groups_and_a_deduplicated_copy_lose_no_record(texts, mine):
    flags = "--only", "duplicates", "--groups", "groups.csv", "--deduplicated", "clean.csv"
    mine("texts.csv", "-o", "pairs.parquet", "--explain", "--label", "paraphrase", *flags)
    clean, removed = read_csv("clean.csv"), read_csv("clean.removed.csv")
    assert clean.columns == ["id", "text", "reason"]
    assert clean["id"].to_list() == ["000", "001", "003", "004", "007"]
    assert clean["text"][-1] == TEXTS[-1]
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
    training = pl.DataFrame({"prompt": [TEXTS[0], "It snows.", TEXTS[0]]})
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
    noes = pl.when(id2="002").then(pl.lit("no")).when(id2="005").then(pl.lit("no"))
    read_csv("sheet.csv").with_columns(label=noes.otherwise(pl.lit("yes"))).write_csv("sheet.csv")
    select = "select", "pairs.csv", "-o", "sure.csv", "--label", "paraphrase"
    invoke(*select, "--labelled", "sheet.csv")
    invoke("deduplicate", "texts.csv", "--pairs", "sure.csv", "-o", "clean.parquet")
    removed = pl.read_parquet("clean.removed.parquet").select("id", "kept_id", "reason")
    assert removed.rows() == [("005", "002", "identical"), ("006", "001", "identical")]
    assert pl.read_parquet("clean.parquet").height == len(TEXTS) - 2
    with pytest.raises(DataError, match=r"holds mined pairs.*parasure sample"):
        invoke(*select, "--model", small_bundle)

    texts[1:].write_csv("other.csv")
    with pytest.raises(DataError, match="has another text for position"):
        invoke("deduplicate", "other.csv", "--pairs", "sure.csv", "-o", "other.parquet")


def test_doubtful_texts_stay_until_the_printed_commands_remove_them(texts, mine, tmp_path):
    said = mine("texts.csv", "-o", "pairs.csv", "--deduplicated", "clean.csv").stderr
    assert read_csv("clean.removed.csv")["reason"].to_list() == ["identical"] * 2
    assert read_csv("clean.review.csv").select("id1", "id2").rows() == [("000", "002")]
    assert "1 doubtful pairs" in said
    commands = re.findall(r"^    parasure (.*)", said, re.MULTILINE)
    sample, *others = (shlex.split(command, comments=True) for command in commands)
    invoke(*sample)
    book = openpyxl.load_workbook("clean.sheet.xlsx")
    book.active[2][-1].value = "yes"
    book.save("clean.sheet.xlsx")
    for command in others:
        invoke(*command)
    assert read_csv("clean.removed.csv")["id"].to_list() == ["002", "005", "006"]
    with pytest.raises(DataError, match="column 'label', which would be lost"):
        invoke(*sample)


def test_plain_pairs_remove_what_mine_would_and_no_contradiction(texts, mine):
    flags = "--label", "paraphrase"
    mine("texts.csv", "-o", "all.csv", "--deduplicated", "direct.csv", *flags)
    invoke("deduplicate", "texts.csv", "--pairs", "all.csv", "-o", "later.csv", *flags)
    assert_frame_equal(read_csv("later.csv"), read_csv("direct.csv"))
    assert "Bus 300 is not delayed." in read_csv("later.csv")["text"]


@pytest.mark.parametrize("name", ["look-alikes.txt", "contradiction.txt"])
def test_look_alikes_stay_even_if_the_model_calls_each_pair_precise(name, texts, mine, tmp_path):
    mine(FAILING / name, "-o", "pairs.parquet")
    pairs = pl.read_parquet("pairs.parquet").with_columns(prob_paraphrase=1.0)
    alike = pairs.filter(pl.col("similarity") > 0.8).with_columns(prediction=pl.lit("paraphrase"))
    assert alike.height
    alike.write_parquet("pairs.parquet")
    flags = "--pairs", "pairs.parquet", "--label", "paraphrase"
    invoke("deduplicate", FAILING / name, "-o", "clean.txt", *flags)
    assert (tmp_path / "clean.txt").read_bytes() == (FAILING / name).read_bytes()


@pytest.mark.parametrize("kind", ["leak", "contained"])
def test_a_long_text_hides_no_leak(kind, texts, mine):
    test, train = (FAILING / f"{kind}_{split}.jsonl" for split in ("test", "train"))
    mine(test, "--against", train, "-o", "pairs.csv", "--deduplicated", "clean.csv")
    assert read_csv("clean.removed.csv")["reason"][0] in ("contained", "truncated")


@pytest.mark.parametrize(
    ("test", "train"),
    [
        (
            "Who wrote the novel Middlemarch and when?",
            "{} WHO wrote the novel\nMiddlemarch, and when",
        ),
        (
            "{} Who wrote the novel Middlemarch and when?",
            "Who wrote the novel Middlemarch and when?",
        ),
        ("请问这部小说的作者是谁以及何时出版", "{}题目请问这部小说的作者是谁以及何时出版答案"),
        ("{}" * 200, "{}" * 200),
    ],
    ids=["inside", "around", "without spaces", "past the limit"],
)
def test_a_leak_is_found_word_for_word_and_counted(test, train, texts, mine):
    filler = "Tomatoes ripen faster in a warm kitchen. " * 30
    for name, text in (("test", test), ("train", train)):
        pl.DataFrame({"text": [text.replace("{}", filler), name]}).write_ndjson(f"{name}.jsonl")
    said = mine("test.jsonl", "--against", "train.jsonl", "-o", "pairs.parquet").stderr
    assert re.search(r"1 texts may have leaked \(1 (contained|identical)\)", said)


def test_a_copy_is_replaced_until_someone_labels_it_or_its_review_file(texts, mine):
    texts.with_columns(label=pl.lit("ok")).write_csv("texts.csv")
    again = "deduplicate", "texts.csv", "--pairs", "pairs.csv", "-o", "clean.csv"
    mine("texts.csv", "-o", "pairs.csv", "--deduplicated", "clean.csv")
    invoke(*again)
    edits = [
        ("clean.csv", lambda table: table.with_columns(label=pl.lit("bad"))),
        ("clean.csv", lambda table: table.with_columns(verdict=pl.lit("keep"))),
        ("clean.review.csv", lambda table: table.select(pl.lit("yes").alias("ok"), pl.all())),
    ]
    for name, edit in edits:
        original = read_csv(name)
        edit(original).write_csv(name)
        with pytest.raises(DataError, match=r"would be lost|a file of yours"):
            invoke(*again)
        original.write_csv(name)


@pytest.mark.parametrize("name", ["clean.removed.csv", "clean.review.csv"])
def test_a_users_file_beside_the_copy_is_not_replaced(name, texts, mine, tmp_path):
    (tmp_path / name).write_text("my,notes\n1,2\n")
    with pytest.raises(DataError, match="a file of yours has that name"):
        mine("texts.csv", "-o", "pairs.csv", "--deduplicated", "clean.csv")
    assert (tmp_path / name).read_text() == "my,notes\n1,2\n"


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
