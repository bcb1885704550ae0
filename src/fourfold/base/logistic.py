"""Between probabilities and log-odds."""

import numpy as np
from numpy.typing import ArrayLike

from fourfold.base.arrays import Floats
from fourfold.base.threads import by_rows

EPSILON = float(np.finfo(np.float64).eps)
# What stands for an infinite one, so that two can be subtracted.
LARGEST_LOGIT = 1e300


def sigmoid(logits: ArrayLike) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(np.negative(logits))))


def logit(probabilities: ArrayLike) -> Floats:
    """Finite even at 0 and 1, which are moved in by machine epsilon."""
    clipped = np.clip(probabilities, EPSILON, 1 - EPSILON)
    return np.asarray(np.log(clipped / (1 - clipped)))


def softmax(logits: Floats) -> Floats:
    return by_rows(lambda rows: _softmax(logits[rows]), logits)


def _softmax(logits: Floats) -> Floats:
    finite = (
        logits
        if np.isfinite(logits).all()
        else np.nan_to_num(logits, posinf=LARGEST_LOGIT, neginf=-LARGEST_LOGIT)
    )
    raised = np.exp(finite - finite.max(-1, keepdims=True))
    return np.asarray(raised / raised.sum(-1, keepdims=True))
