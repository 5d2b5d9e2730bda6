"""Long pairs, with small models. What `general` finds in them is in `test_long_texts.py`."""

import warnings

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from parasure import Scorer
from parasure.common.errors import CalibrationWarning
from parasure.scoring import job
from parasure.scoring.changes import still_possible
from parasure.scoring.passages.routing import model_outputs
from parasure.scoring.passages.rules import limits_differ, obligations_differ
from parasure.tables.reading import read_table
from parasure.tables.records import LONGEST_TEXT
from parasure.text.changes import Change, Findings
from support import bundles
from support.commands import invoke

pytestmark = pytest.mark.filterwarnings("ignore:This model has no calibration for passages")

COMMON = [f"Ferry {n} sails from pier {n + 1} with a 🚌." for n in range(8)]


def versions(number, is_negated):
    """To the small bundle, two sentences say the same unless one has `not`."""
    ending = f"Bus {number} is {'not' if is_negated else 'so'} delayed."
    return "  " + " ".join([*COMMON, f"Bus {number} is late."]), "\n".join([ending, *COMMON])


def labelled(start, stop):
    rows = [(*versions(n, n % 2), bundles.TRAIN.labels[n % 2]) for n in range(start, stop)]
    return pl.DataFrame(rows, ["sentence1", "sentence2", "label"], orient="row")


@pytest.fixture(scope="module")
def binary(small_bundle):
    return Scorer.load(small_bundle)


def test_a_change_past_the_models_limit_is_found_with_its_offsets(binary):
    pairs = [versions(300, True), versions(301, False)]
    changed, reworded = binary.score(pairs, explain=True).to_dicts()
    assert (changed["prediction"], changed["truncated"]) == ("not_paraphrase", False)
    quoted = [
        changed[f"sentence{n}"][change[f"start{n}"] : change[f"end{n}"]]
        for change in changed["changes"]
        for n in (1, 2)
        if change[f"text{n}"]
    ]
    assert quoted == ["Bus 300 is late.", "Bus 300 is not delayed."]
    assert (reworded["prediction"], reworded["changes"]) == ("paraphrase", [])


def test_identical_sentences_cost_no_model_call_in_any_order(scorer, computed):
    text = [f"Ferry {n} sails at noon." for n in range(2000)]
    result = scorer.score([(" ".join(text), "\n\n".join(reversed(text)))], explain=True)
    assert result.select("prediction", "changes").row(0) == ("precise", [])
    assert computed == []


def test_the_model_reads_a_bounded_number_of_pieces_for_each_changed_sentence(scorer, computed):
    first = " ".join([*COMMON * 20, "The gate is locked at night."])
    scorer.score([(first, first.replace("is locked at night", "stays open"))])
    assert 0 < len(computed) <= 10


def test_a_swap_changes_only_the_sides(scorer):
    pair = " ".join([*COMMON, "Dogs need a lead."]), " ".join([*COMMON[1:], "Tea is free."])
    one, other = scorer.score([pair, pair[::-1]], explain=True).to_dicts()
    assert one["prob_precise"] == other["prob_precise"]
    assert {Change.of(c) for c in one["changes"]} == {
        Change.of(c).swapped() for c in other["changes"]
    }


def test_a_bundle_without_passages_claims_no_error_rate_for_them(binary):
    short = bundles.UNSEEN.pairs[0]
    with pytest.warns(CalibrationWarning, match="no calibration for passages"):
        results = binary.score([versions(300, True), short])
    assert results.select("p_paraphrase", "p_not_paraphrase", "status").row(0) == (
        1,
        1,
        "ambiguous",
    )
    assert_frame_equal(results[1].drop("row"), binary.score([short]).drop("row"))


def test_a_text_past_the_limit_is_rejected_unread(scorer, computed):
    result = scorer.score([("Go on. " * (LONGEST_TEXT // 7 + 1), "Stop.")]).row(0, named=True)
    assert (result["status"], computed) == ("rejected", [])
    assert "limit of 1,000,000 characters" in result["reason"]


def test_passages_are_sampled_calibrated_apart_and_selected(small_bundle, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = pl.concat([labelled(200, 230), bundles.table_of(bundles.CALIBRATION)])
    rows.write_csv("rows.csv")
    done = invoke("calibrate", "rows.csv", "-o", "mine", "--model", small_bundle)
    assert "30 of them are passages" in done.stderr
    mine, short = Scorer.load("mine"), bundles.UNSEEN.pairs[:4]
    assert_frame_equal(mine.score(short), Scorer.load(small_bundle).score(short))
    unseen = labelled(300, 340)
    with warnings.catch_warnings():
        warnings.simplefilter("error", CalibrationWarning)
        results = mine.score(unseen[:10])
    assert results["prediction"].to_list() == unseen["label"][:10].to_list()
    assert results.select(pl.min_horizontal("^p_.*$")).to_series().to_list() == [1 / 16] * 10

    unseen.rename({"label": "truth"}).write_csv("pairs.csv")
    invoke("score", "pairs.csv", "-o", "scored.csv", "--model", "mine", "--explain")
    invoke("sample", "scored.csv", "-o", "sheet.csv", "--rows", 24)
    read_table(tmp_path / "sheet.csv").with_columns(label="truth").write_csv("sheet.csv")
    flags = "--label", "paraphrase", "--fdr", 0.2, "--labelled", "sheet.csv"
    invoke("select", "scored.csv", "-o", "kept.parquet", *flags)
    kept = pl.read_parquet("kept.parquet")
    assert kept.height > 12
    assert set(kept["truth"]) == {"paraphrase"}


def test_a_resumed_job_keeps_the_changes_and_reads_nothing_again(binary, tmp_path, monkeypatch):
    table = labelled(300, 304)
    table = pl.concat(
        [table, table[:2].select(sentence1="sentence2", sentence2="sentence1", label="label")]
    )
    table.write_parquet(tmp_path / "pairs.parquet")
    files = tmp_path / "pairs.parquet", tmp_path / "scored.parquet"
    expected = binary.score(table, explain=True)

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(job, "scored_tables", interrupt)
        with pytest.raises(KeyboardInterrupt):
            job.score_file(binary, *files, 0.1)
    monkeypatch.setattr(binary.bundle.model, "run", interrupt)
    job.score_file(binary, *files, 0.1, explain=True)
    assert_frame_equal(pl.read_parquet(files[1]), expected)


def test_a_change_is_possible_only_while_the_set_has_its_label():
    conflict, addition = Change((0, 1), (0, 1)), Change(None, (2, 3))
    findings = Findings([], [conflict, addition])
    assert still_possible(findings, ["precise"]) == []
    assert still_possible(findings, ["precise", "contradiction"]) == [conflict]
    assert still_possible(findings, ["imprecise"]) == [addition]


@pytest.mark.parametrize(
    ("other", "differs"),
    [
        ("Guests may pay in cash.", True),
        ("Guests may pay only in cash.", False),
        ("Guests are required to pay in cash.", False),
    ],
)
def test_a_duty_differs_from_a_free_choice(other, differs):
    assert obligations_differ("Guests must pay in cash.", other) == differs


@pytest.mark.parametrize(("days", "differs"), [(14, True), (30, False)])
def test_a_limit_differs_from_a_figure_within_it(days, differs):
    assert (
        limits_differ("Return it within 30 days.", f"You have {days} days to return it.") == differs
    )


def test_with_fast_a_brief_passage_is_calibrated_as_one_and_depends_on_no_other(bundle_folder):
    model = Scorer.load(bundle_folder, fast=True).bundle.model
    brief = [(" ".join(COMMON[n : n + 3]), " ".join(COMMON[:n:2])) for n in range(1, 5)]
    pairs = [*brief, ("It rains.", "It pours."), versions(0, True)]
    together = model_outputs(model, pairs)
    assert together.is_passage.tolist() == [True] * 4 + [False, True]
    seems_precise = model.run(brief).logits.argmax(axis=1) == 0
    assert not seems_precise.all()
    assert [row in together.findings for row in range(6)] == [*seems_precise, False, True]
    for row, pair in enumerate(pairs):
        assert (model_outputs(model, [pair[::-1]]).logits == together.logits[row]).all()
