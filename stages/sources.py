"""Check the parameters, and record which corpora and pretrained models this run will use."""

from pathlib import Path

from parasure.common.console import say
from parasure.common.errors import short_errors
from parasure.common.files import write_json
from parasure.corpus.ingest import choose_corpus
from parasure.corpus.sources import kept_source, refresh
from parasure.preflight import check_params, stage_settings
from parasure.training.pretrained import check_fit, resolve

STORE = Path("data/sources/corpora")

with short_errors():
    params, profile = check_params()
    if params.corpus.name == "mrpc":
        refresh("mrpc", params.corpus.hub, STORE)
    refresh("paws", params.corpus.hub, STORE)
    corpus, has_paws = choose_corpus(params.corpus, STORE), kept_source("paws", STORE)
    say(corpus["notice"] or f"Corpus: {corpus['title']}, from {corpus['source']}.")
    if not has_paws:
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

    for name, content in stage_settings(params, profile).items():
        write_json(Path(f"data/sources/settings/{name}.json"), content)
