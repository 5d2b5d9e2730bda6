"""What a classifier is trained towards: its outputs, each row's allowed ones, and the loss."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from parasure.common.labels import DIRECTIONS, IMPRECISE, Examples, label_of, with_directions
from parasure.runtime.engines.batching import Logits
from parasure.text.directions import sides

_TEMPERATURE = 2.0  # at which a student is compared with its teacher


def output_names(rows: Examples) -> tuple[str, ...]:
    """Name the outputs of a model for these rows. With `more_detail`, imprecise gets three."""
    return rows.labels if rows.more_detail is None else with_directions(rows.labels)


def allowed_outputs(rows: Examples) -> NDArray[np.bool_]:
    """Return which outputs are right for each row. An unknown direction allows all three."""
    names = output_names(rows)
    allowed: NDArray[np.bool_] = rows.truth[:, None] == _label_numbers(rows)
    for row, side in enumerate(rows.more_detail or ()):
        if side and rows.labels[rows.truth[row]] == IMPRECISE:
            direction = DIRECTIONS[sides(rows.pairs[row]).index(side)]
            allowed[row] = np.equal(names, direction)
    return allowed


def predicted_labels(logits: Logits, train: Examples) -> NDArray[np.intp]:
    """Return each row's likeliest label, from the logits of a model that trained on `train`."""
    numbers = _label_numbers(train)
    by_label = [
        np.logaddexp.reduce(logits[:, numbers == number], axis=1)
        for number in range(len(train.labels))
    ]
    predicted: NDArray[np.intp] = np.argmax(by_label, axis=0)
    return predicted


def label_losses(logits: torch.Tensor, allowed: NDArray[np.bool_]) -> torch.Tensor:
    """Return each row's cross-entropy: minus the log of its allowed outputs' summed probability."""
    is_wrong = torch.from_numpy(~allowed).to(logits.device)
    return -logits.log_softmax(1).masked_fill(is_wrong, -torch.inf).logsumexp(1)


def teacher_losses(logits: torch.Tensor, targets: Logits) -> torch.Tensor:
    """Return each row's divergence from a teacher's logits."""
    student = functional.log_softmax(logits / _TEMPERATURE, 1)
    teacher = functional.log_softmax(torch.from_numpy(targets).to(logits) / _TEMPERATURE, 1)
    divergence = functional.kl_div(student, teacher, reduction="none", log_target=True).sum(1)
    return divergence * _TEMPERATURE**2


def _label_numbers(rows: Examples) -> NDArray[np.int64]:
    """Return, for each output, the position of its label."""
    return np.array([rows.labels.index(label_of(name)) for name in output_names(rows)])
