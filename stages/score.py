"""Score one of the corpora that `params.yaml` lists."""

from pathlib import Path

from parasure.common.console import say
from parasure.common.files import write_json
from parasure.common.labels import NONE_FILE
from parasure.common.params import section
from parasure.scoring.job import score_file
from parasure.scoring.scorer import Scorer
from parasure.scoring.settings import ScoreSettings


def main(name: str) -> None:
    corpus = section("score", ScoreSettings).corpora[name]
    bundle, fast = Path("models", corpus.task), corpus.fast
    if (bundle / NONE_FILE).exists():
        say(f"warning: The corpus has no five-class labels, so the binary model scores {name}.")
        bundle, fast = Path("models/binary"), False
    scorer = Scorer.load(bundle, fast)
    output = Path(f"data/scored/{name}.parquet")
    # DVC deletes a stage's outputs before it runs, so the resume state is kept apart from them.
    counts = score_file(
        scorer,
        corpus.path,
        output,
        corpus.significance,
        options=corpus,
        state=".checkpoints",
        explain=corpus.explain,
    )
    write_json(Path(f"reports/stages/score_{name}.json"), counts)
