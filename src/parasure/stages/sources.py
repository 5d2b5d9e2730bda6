"""Check the parameters, and record which corpora and pretrained models this run will use."""

from pathlib import Path

from parasure.common.console import say
from parasure.common.files import write_json
from parasure.common.labels import LABELS
from parasure.corpus.ingest import choose_corpus
from parasure.corpus.sources import STORE, kept_source, refresh
from parasure.own_corpus import refresh_own
from parasure.preflight import check_params, stage_settings
from parasure.reporting.note import NOTE_FILE
from parasure.training.pretrained import check_fit, resolve
from parasure.workspace.code import link_code
from parasure.workspace.files import check_up_to_date


def main() -> None:
    check_up_to_date(Path())
    link_code(Path())
    NOTE_FILE.unlink(missing_ok=True)  # a new run begins
    params, profile = check_params()
    refresh_own(params.corpus, params.split, profile.rows.corpus, STORE)
    if params.corpus.name == "mrpc" or params.corpus.with_mrpc:
        refresh("mrpc", params.corpus.hub, STORE)
    refresh("paws", params.corpus.hub, STORE)
    corpus, has_paws = choose_corpus(params.corpus, STORE), kept_source("paws", STORE)
    say(corpus["notice"] or f"Corpus: {corpus['title']}, from {corpus['source']}.")
    tasks = corpus.get("tasks", list(LABELS))
    if "spt" not in tasks:
        say("It has only binary labels, so only models/binary is trained.")
    elif not has_paws:
        say("PAWS is not at hand, so the second verifier is a pretrained NLI model.")

    for role, recipe in {
        "binary": profile.binary,
        "paws": profile.paws,
        "spt": profile.spt,
    }.items():
        if role == "paws" and not has_paws:
            encoder = resolve(profile.nli_encoder)
        else:
            encoder = resolve(recipe.encoder)
            check_fit(encoder, recipe)
        write_json(Path(f"data/sources/encoders/{role}.json"), encoder)

    for name, content in {"tasks": {"tasks": tasks}, **stage_settings(params, profile)}.items():
        write_json(Path(f"data/sources/settings/{name}.json"), content)
