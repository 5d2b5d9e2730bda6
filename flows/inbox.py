"""The inbox as a Prefect flow."""

from functools import partial
from typing import Any

from prefect import State, flow
from prefect.artifacts import create_markdown_artifact
from prefect.states import Completed, Failed

from parasure.common.console import printable
from parasure.common.errors import BusyError, user_message
from parasure.flows.artifact import code_block
from parasure.scoring.inbox import Inbox
from parasure.scoring.job import score_file
from parasure.scoring.scorer import Scorer
from parasure.tables.options import ReadOptions

_MOST_LISTED = 200


@flow(name="parasure-inbox", persist_result=False)
def inbox(
    folder: str = "inbox",
    output: str = "scored",
    model: str = "models:/parasure@champion",
    significance: float | dict[str, float] = 0.1,
    rescore: bool = False,
    settle_seconds: float = 60,
    options: ReadOptions | None = None,
    fast: bool = False,
    device: str = "auto",
    explain: bool = False,
) -> State[Any]:
    """Score each new file of `folder` into `output`. docs/operating.md has the parameters."""
    load = partial(Scorer.load, model, fast, device=device)
    job = partial(score_file, significance=significance, options=options, explain=explain)
    try:
        done = Inbox(folder, output, load, job, rescore).empty(settle_seconds)
    except BusyError:
        return Completed(name="Skipped", message="Another run is under way in the inbox.")
    except Exception as error:
        if (message := user_message(error)) is None:
            raise
        return Failed(message=message)
    lines = [
        *(f"Failed, and left for the next run: {name}. {why}" for name, why in done.failed.items()),
        *(f"Set aside: {name}. {why}" for name, why in done.set_aside.items()),
        *(f"Scored: {name}" for name in done.scored),
    ]
    if lines:
        page = code_block([printable(line) for line in lines[:_MOST_LISTED]])
        create_markdown_artifact(page, "parasure-inbox")
    summary = (
        f"Scored {len(done.scored)}, set aside {len(done.set_aside)}, "
        f"still being written {len(done.unfinished)}."
    )
    if done.failed:
        return Failed(message=f"{printable(lines[0])} {summary}")
    return Completed(message=summary)
