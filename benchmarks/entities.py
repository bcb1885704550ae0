"""Tagged sentences as lists of text, which is how seqeval takes them."""

from functools import partial

import numpy as np

import fourfold as ff
from benchmarks.measuring import Case
from simulations.entities import CORPORA


def tagged(tokens):
    """Synthetic sentences of 13 tokens and 1.6 entities on average, with a new string for every tag."""
    sides = CORPORA[0].draw(np.random.default_rng(0), tokens // 10)
    sentences = int(np.searchsorted(np.cumsum(list(map(len, sides[0]))), tokens)) + 1
    return [[" ".join(tags).split() for tags in side[:sentences]] for side in sides]


def ours(actual, predicted):
    return lambda: ff.evaluate(actual=actual, predicted=predicted).micro_f1.value


def with_seqeval(actual, predicted):
    from seqeval.metrics import f1_score

    return partial(f1_score, actual, predicted)


ENTITY_F1 = Case("entity F1, beside seqeval", (500_000,), tagged, ours, {"seqeval": with_seqeval})
