"""Reading a meter's cells, which hold a summary of each row's scores and not the scores."""

from dataclasses import replace

import numpy as np

from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.spelling import loosely
from fourfold.base.text import quotes
from fourfold.interpret.elements import best_class_note
from fourfold.interpret.predictions import DEFAULT_THRESHOLD, Predictions
from fourfold.interpret.score_reading import NO_SUM_OF_ONE, OUT_OF_RANGE
from fourfold.interpret.single_label import SingleLabelReader
from fourfold.options import Options
from fourfold.tally.layout import FIRST_SCORE
from fourfold.tally.mass import Mass
from fourfold.tally.summary import BEST, FIGURES, IMPROPER, SUMMARY, ScoreSummary

# By the highest value under IMPROPER.
WHY_NOT_PROBABILITIES = (None, NO_SUM_OF_ONE, OUT_OF_RANGE)


class SummaryReader(SingleLabelReader):
    """Whose scores they were is decided as it is for whole scores, on all the rows."""

    def predictions(self, mass: Mass) -> list[Predictions]:
        options, read = self.options, self.layout.facts[SUMMARY]
        if (options.logits, options.threshold) != (read["logits"], read["threshold"]) or (
            options.lower_is_positive or options.score_of == "predicted"
        ):
            raise InputError(
                f"This tally is a meter's, which kept no scores to apply another {Options.logits},"
                f" {Options.threshold}, {Options.lower_is_positive} or {Options.score_of} to. Give them to"
                " the meter."
            )
        (model,) = [self._of_sides(mass)] if read["scores"] == 1 else super().predictions(mass)
        figures = {key: np.asarray(self.cells.keys[key]) for key in FIGURES if key in self.cells.keys}
        reason = WHY_NOT_PROBABILITIES[int(figures[IMPROPER].max())] if IMPROPER in figures else None
        cut = DEFAULT_THRESHOLD if read["threshold"] is None else read["threshold"]
        kept = f"which reach the threshold {cut!r}" if read["scores"] == 1 else "what its metrics need"
        message = (
            f"Of the scores, the meter kept only {kept}. For curves and metrics such as AUC, name such a"
            " metric too, or none."
        )
        self.notes = [note for note in self.notes if note != best_class_note(read["scores"])]
        self.notes.append(Note("scores-not-kept", message))
        return [replace(model, has_best_only=False, summary=ScoreSummary(figures, mass, reason))]

    def _of_sides(self, mass: Mass) -> Predictions:
        """Scores of 0 and 1 stand in for those below and above the threshold, to be cut again."""
        options, cells, layout = self.options, self.cells, self.layout
        keys = {**cells.keys, FIRST_SCORE: self._best_columns(BEST).astype(np.float64)}
        columns = {FIRST_SCORE if key == BEST else key: names for key, names in layout.columns.items()}
        is_stated = options.logits or options.threshold or options.score_of
        reader = SingleLabelReader(
            replace(cells, keys={key: keys[key] for key in columns if key in keys}),
            replace(layout, columns=columns),
            options.but(logits=None, threshold=None, score_of="positive" if is_stated else None),
            self.declared,
            notes=self.notes,
        )
        (model,) = reader.predictions(mass)
        return replace(model, given=model.predicted, scored=None, threshold=None)

    def _score_columns(self, actual: set[str]) -> dict[str, list[str]]:
        columns, taken = super()._score_columns(actual), self.layout.facts[SUMMARY]["classes"]
        if (
            taken
            and taken != columns[BEST]
            and list(map(loosely, taken)) != list(map(loosely, columns[BEST]))
        ):
            raise InputError(
                f"The meter took the score columns to be {quotes(taken)} and did not keep them, but they are"
                f" {quotes(columns[BEST])}. Give the meter those as {Options.labels}."
            )
        return columns
