"""One scorer in a process of its own, which answers requests from `scoring.py`.

The peer's second environment runs this too, so it imports nothing of Parasure's unless asked to.
"""

import json
import os
import re
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

Predict = Callable[[list[list[str]], int], list[str]]


def parasure(model: str, **options: Any) -> tuple[Predict, dict[str, str]]:
    from parasure import Scorer

    scorer = Scorer.load(model, **options)
    about = {"about": scorer.bundle.backend, "hardware": scorer.bundle.model.engine.hardware()}
    return lambda pairs, _: scorer.score(pairs)["prediction"].to_list(), about


def cross_encoder(model: str, **options: Any) -> tuple[Predict, dict[str, str]]:
    import numpy as np
    import sentence_transformers

    encoder = sentence_transformers.CrossEncoder(model, **options)
    # A model may have an output for each direction of imprecise. Their probabilities add up.
    outputs = [re.sub("^imprecise_.*", "imprecise", n) for n in encoder.config.id2label.values()]
    labels = list(dict.fromkeys(outputs))
    of_label = np.equal.outer(outputs, labels)

    def predict(pairs: list[list[str]], batch_size: int) -> list[str]:
        logits = encoder.predict(pairs, batch_size=batch_size, show_progress_bar=False)
        return [labels[number] for number in (np.exp(logits) @ of_label).argmax(axis=1).tolist()]

    return predict, {"about": f"sentence-transformers {sentence_transformers.__version__}"}


def peak_mb() -> float:
    try:  # on Linux, `ru_maxrss` starts from the parent's
        with open("/proc/self/status") as status:  # noqa: PTH123
            return next(int(line.split()[1]) for line in status if "VmHWM" in line) * 1024 / 1e6
    except OSError:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def main() -> None:
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # libraries print
    library, options = sys.argv[1], json.loads(sys.argv[2])
    predict, about = {"parasure": parasure, "cross_encoder": cross_encoder}[library](**options)
    for line in sys.stdin:
        request = json.loads(line)
        began = time.perf_counter()
        labels = predict(request["pairs"], request["batch_size"])
        seconds = time.perf_counter() - began
        answer = {"labels": labels, "seconds": seconds, "peak_mb": peak_mb(), **about}
        print(json.dumps(answer), file=answers)


if __name__ == "__main__":
    main()
