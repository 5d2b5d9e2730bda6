"""Loading a scorer in a process whose whole time is start-up and exit."""

import gc
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import TYPE_CHECKING

from parasure.runtime.bundle import Bundle
from parasure.runtime.choice import Wish

if TYPE_CHECKING:
    from parasure.scoring.scorer import Scorer


def load_for_one_pair(
    model: str, fast: bool, device: str, precision: str, explain: bool = True
) -> "Scorer":
    """The scorer is never freed, since that takes a tenth of the command's time."""
    with ThreadPoolExecutor(1) as meanwhile:  # ONNX Runtime loads without the GIL
        scoring = meanwhile.submit(import_module, "parasure.scoring.scorer")
        if explain:
            meanwhile.submit(import_module, "parasure.explain.grounded")
        bundle = Bundle.load(model, Wish(fast, device, precision))
    scorer: Scorer = scoring.result().Scorer(bundle)
    cycle: list[object] = [scorer]
    cycle.append(cycle)
    gc.freeze()
    return scorer
