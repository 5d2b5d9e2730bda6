"""The run's report and a scored file's, in a browser."""

import json
import shutil

import polars as pl
import pytest

from parasure.common.errors import DataError, ParameterError
from parasure.reports.figures import reliability
from parasure.reports.run_page import write_report
from parasure.scoring.job import score_file
from support.browser import NARROW, WIDE, opened
from support.commands import invoke
from support.jobs import pairs_table

MARKUP = '</script><img src=x onerror="alert(1)"> 🚌 {{ 7*7 }} &amp; <b>The bus left at'
PAIRS = pl.DataFrame(
    [
        ("<i>1</i>", f"{MARKUP} 9 pm.", f"{MARKUP} 7 pm."),
        ("blank", "", "<!-- nothing"),
        ("long", "Z" * 3000, "It rains. " * 500),
    ],
    ["id", "sentence1", "sentence2"],
    orient="row",
).vstack(pairs_table(60))


@pytest.fixture(scope="module")
def scored(scorer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scored")
    PAIRS.write_parquet(folder / "pairs.parquet")
    score_file(scorer, folder / "pairs.parquet", folder / "<u>.parquet", 0.25, explain=True)
    score_file(scorer, folder / "pairs.parquet", folder / "plain.csv", 0.25)
    return folder


@pytest.fixture
def outputs(finished, tmp_path, monkeypatch):
    """A copy of what the report is made from."""
    for name in ("reports", "data/splits"):
        shutil.copytree(finished[0].path / name, tmp_path / name)
    (tmp_path / "models").symlink_to(finished[0].path / "models")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_the_run_opens_with_its_answer_and_has_every_part(browser, finished, width):
    workspace = finished[0]
    expected = workspace.json("reports/metrics.json")["spt"]["corpus_rows"]
    with opened(browser, workspace.path / "reports/index.html", width) as page:
        answer = " ".join(page.inner_text("#answer").split())
        assert f"{expected['rows']} test pairs from starter, with a macro F1 of" in answer
        assert f"with a macro F1 of {expected['macro_f1']:.3f}" in answer
        assert answer.count("The guarantee held") == 2
        parts = page.eval_on_selector_all("h2", "all => all.map(each => each.id)")
        assert parts == ["data", "spt", "binary", "behaviour", "audit", "provenance"]
        assert page.locator("img").count() == 12
        rows = sum(pl.read_parquet(f).height for f in workspace.path.glob("data/splits/*.parquet"))
        cells = page.locator("tr", has_text="augment, assemble").locator("td")
        assert cells.nth(3).inner_text() == f"{rows:,}"


def test_a_broken_guarantee_is_said_and_no_pair_is_quoted(browser, outputs):
    metrics = json.loads((file := outputs / "reports/metrics.json").read_text())
    metrics["binary"]["conformal"]["test"]["class_error"]["paraphrase"] = 0.9
    file.write_text(json.dumps(metrics))
    doubts = pl.read_csv(file := outputs / "reports/audit/doubtful.csv")
    doubts.with_columns(sentence1=pl.lit(MARKUP)).write_csv(file)
    write_report(outputs)
    with opened(browser, outputs / "reports/index.html", NARROW) as page:
        (alarm,) = page.locator(".bad", has_text="did not hold").all_inner_texts()
        assert "The test error of paraphrase is 0.900" in alarm
        assert page.locator(".pair").count()
        assert MARKUP not in page.inner_text("body")
    write_report(outputs, so_far=True)
    assert "The audit" not in (outputs / "reports/index.html").read_text()


def test_reliability_is_the_share_right_for_each_stated_probability():
    table = pl.DataFrame({"prob_a": [0.52, 0.42, 1.0], "prediction": list("aba"), "actual": "a"})
    bins = reliability(table.with_columns(prob_b=1 - pl.col("prob_a")), "ab")
    assert bins.select("stated", "right", "n").rows() == [(pytest.approx(0.55), 0.5, 2), (1, 1, 1)]


@pytest.mark.parametrize(("name", "width"), [("<u>.parquet", WIDE), ("plain.csv", NARROW)])
def test_a_scored_file_shows_its_text_as_text_with_the_evidence(
    browser, scored, scorer, name, width
):
    invoke("report", scored / name, "--model", scorer.bundle.location)
    result = scorer.score(PAIRS, 0.25, explain=True)
    with opened(browser, (scored / name).with_suffix(".html"), width) as page:
        assert page.inner_text("h1") == f"Parasure on {name}"
        assert f"{result.filter(status='decided').height} decided" in page.inner_text("#answer")
        assert "a sample of 62 pairs" in page.inner_text("#drift")
        page.fill("#search", "ONERROR bus")
        (row,) = page.locator(".pair:visible").all()
        assert row.locator(".sentence").all_inner_texts() == list(PAIRS.row(0)[1:])
        assert "id <i>1</i>" in row.inner_text()
        spans = [span["text"] for span in result["evidence"][0] if span["kind"] != "shared"]
        assert sorted(row.locator("mark").all_inner_texts()) == sorted(spans) != []
        page.fill("#search", "")
        page.select_option("#why", "Rejected")
        assert "no text in sentence1" in page.locator(".pair:visible").inner_text()
        page.select_option("#why", "")


def test_the_slider_gives_what_scoring_gives_at_that_significance(
    browser, scored, scorer, tmp_path
):
    invoke("report", scored / "<u>.parquet", "-o", tmp_path / "page.html", "--rows", 12)
    with opened(browser, tmp_path / "page.html") as page:
        assert (page.inner_text("#level"), page.inner_text("#shown")) == ("0.25", "12 of 12")
        for step in ("12", "35", "52"):  # 0.1 and 0.5 are also p-values
            page.fill("#significance", step)
            result = scorer.score(PAIRS, float(page.inner_text("#level")))
            usable = result.filter(pl.col("status") != "rejected")
            for status in ("decided", "ambiguous", "outlier"):
                assert page.inner_text(f"#{status}") == f"{(usable['status'] == status).mean():.1%}"
            for row in page.locator(".pair").all():
                expected = result.row(int(row.get_attribute("data-row")), named=True)
                assert row.locator(".tag").all_inner_texts() == (expected["prediction_set"] or [])
                assert expected["status"] in row.inner_text()


def test_an_empty_file_has_a_page_and_an_unknown_bundle_no_drift(
    browser, scorer, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))  # without the general model
    PAIRS.clear().write_csv("pairs.csv")
    score_file(scorer, "pairs.csv", "scored.csv", 0.1)
    invoke("report", "scored.csv")
    with opened(browser, tmp_path / "scored.html") as page:
        assert page.inner_text("#answer").startswith("0 rows")
        assert "Drift is unknown" in page.inner_text("#drift")
    with pytest.raises(DataError, match="has no results"):
        invoke("report", "pairs.csv")
    with pytest.raises(ParameterError, match=r"ends in \.html"):
        invoke("report", "scored.csv", "-o", "pairs.csv")
