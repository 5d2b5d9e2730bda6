"""How candidates are found, and what is written of them."""

from typing import Literal

from pydantic import Field

from parasure.common.params import Settings

FORMAT_VERSION = 1
DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"  # `runtime.embedder` has its export
Only = Literal["contradictions", "duplicates"]
CAVEAT = (
    "Mined pairs are picked for being alike, and not drawn like the calibration pairs, so the "
    "error rate is NOT guaranteed on them. For a bounded share of mistakes, label a sheet from "
    "`parasure sample`, and give it to `parasure select --labelled`."
)


class SearchSettings(Settings):
    """How candidates are searched for. benchmarks/mining.md reports what the defaults find."""

    embedder: str = DEFAULT_EMBEDDER
    neighbours: int = Field(default=20, ge=1, le=1000)
    min_similarity: float = Field(default=0.55, ge=-1, le=1)
