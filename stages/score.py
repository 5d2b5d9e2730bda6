"""Score one of the corpora that `params.yaml` lists."""

import sys
from pathlib import Path

from parasure.common.errors import short_errors
from parasure.common.files import write_json
from parasure.common.params import section
from parasure.scoring.job import score_file
from parasure.scoring.scorer import Scorer
from parasure.scoring.settings import ScoreSettings

with short_errors():
    name = sys.argv[1]
    corpus = section("score", ScoreSettings).corpora[name]
    scorer = Scorer.load(f"models/{corpus.task}", corpus.fast)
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
