"""How sure a model was of each answer, which is what abstaining goes by."""

import numpy as np

from fourfold.base.arrays import Floats
from fourfold.base.errors import InputError
from fourfold.interpret.elements import KEEP_SCORES
from fourfold.interpret.predictions import Predictions
from fourfold.options import Options

MOST_DECIMALS = 12
WITHOUT_ONE_ANSWER = {
    "multilabel": "These rows have several labels: evaluate one label's columns at a time.",
    "spans": f"These are tagged sentences: to abstain on tokens, give {Options.task('elements')}.",
    "flags": f"Flags have none: give {Options.actual}, {Options.predicted} and {Options.score} instead.",
}


def _complement(probability: Floats) -> Floats:
    """1 - 0.07 falls just short of 0.93, which would split a tie. Rounded scores get a rounded complement."""
    is_rounded = probability.round(MOST_DECIMALS) == probability
    return np.where(is_rounded, (1 - probability).round(MOST_DECIMALS), 1 - probability)


def confidence_of(model: Predictions) -> Floats:
    """For each cell, the score of the class that was predicted. It never depends on the truth."""
    scored = model.scored
    if mend := WITHOUT_ONE_ANSWER.get(model.classes.task):
        raise InputError(f"Abstaining needs one answer a row, with a confidence in it. {mend}")
    if scored is None:
        mend = KEEP_SCORES if model.has_best_only else f"Name either with {Options.score}."
        mend = "The meter did not keep them: make one that names no metric." if model.summary else mend
        raise InputError(f"Abstaining needs class probabilities or a column of confidence. {mend}")
    if scored.sign < 0 or scored.grid:
        option = Options.bins if scored.grid else Options.lower_is_positive
        raise InputError(f"Abstaining needs exact scores, of which the higher is surer. Leave out {option}.")
    if scored.confidence is not None:
        return scored.confidence
    if scored.of == "prediction":
        return scored.values
    if model.sample.confidence is not None:
        confidence = model.sample.confidence.score
    else:
        if scored.not_probabilities:
            raise InputError(
                f"One class's score gives a confidence only if it is a probability, but"
                f" {scored.not_probabilities}. Add {Options.logits} for log-odds, or give the predicted"
                f" labels"
                f" and a confidence with {Options.score_of('predicted')}."
            )
        predicted = np.asarray(model.predicted)
        if scored.classes is None:
            confidence = np.where(
                predicted == model.classes.positive, scored.values, _complement(scored.values)
            )
        else:
            confidence = np.where(predicted == scored.classes[0], scored.values[:, 0], scored.values[:, 1])
    # An answer that is neither class is counted as the wrong one, whose score would give the truth away.
    return (
        confidence
        if model.invalid is None
        else np.where(model.invalid, scored.values.min(initial=0), confidence)
    )
