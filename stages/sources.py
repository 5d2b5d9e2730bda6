"""Check the parameters, and record which corpora and pretrained models this run will use."""

from pathlib import Path

from parasure.common.console import say
from parasure.common.errors import short_errors
from parasure.common.files import write_json
from parasure.corpus.ingest import choose_corpus
from parasure.corpus.sources import kept_source, refresh
from parasure.preflight import check_params
from parasure.runtime import hardware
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

    # A profile may leave the student and the audit out, which a stage's `params` can't allow for.
    student = profile.student
    start = resolve(student.encoder) if student.encoder else None
    if start:
        check_fit(start, student.recipe(profile.spt).model_copy(update={"layers": None}))
    own = student.model_dump(exclude={"most_changed"})
    write_json(Path("data/sources/settings/student.json"), {"encoder": start, "student": own})
    write_json(Path("data/sources/settings/cascade.json"), {"most_changed": student.most_changed})
    audit = {"nli": resolve(profile.nli_encoder), "audit": profile.audit.model_dump()}
    write_json(Path("data/sources/settings/audit.json"), audit)
    # Only this number decides whether fold models train, so another measure retrains none.
    write_json(Path("data/sources/settings/folds.json"), {"folds": params.calibration.fold_models})
    # A bundle is calibrated for the hardware, so other hardware calibrates it again.
    found = {"processor": hardware.processor(), "gpu": hardware.gpu()}
    write_json(Path("data/sources/settings/hardware.json"), found)
