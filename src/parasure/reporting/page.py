"""`reports/index.html`: one file that works offline."""

import base64
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from parasure.common.labels import LABELS
from parasure.reporting.summary import notices


def render_page(metrics: dict[str, Any], provenance: dict[str, Any], figures: Path) -> str:
    def embedded(name: str) -> str:
        return "data:image/png;base64," + base64.b64encode((figures / name).read_bytes()).decode()

    environment = Environment(
        loader=PackageLoader("parasure.reporting"), autoescape=True, undefined=StrictUndefined
    )
    return environment.get_template("index.html").render(
        metrics=metrics,
        provenance=provenance,
        tasks=LABELS,
        notices=notices(provenance),
        embedded=embedded,
    )
