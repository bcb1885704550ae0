"""The figures of the rows that a model answers, and the share of all rows that those are."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fourfold.base.arrays import Flags
from fourfold.base.errors import InputError
from fourfold.base.spelling import as_label
from fourfold.base.text import plural
from fourfold.inference.settings import Interval
from fourfold.interpret.classes import Classes
from fourfold.interpret.confidence import confidence_of
from fourfold.interpret.flags import RIGHT, WRONG
from fourfold.interpret.predictions import Predictions
from fourfold.measures.names import Measure, find_measure, plain_name
from fourfold.options import Options
from fourfold.render.numbers import exact
from fourfold.results.estimate import Estimate
from fourfold.results.estimates import Estimates
from fourfold.results.rules import Requirement, Rule, parse_rule

COVERAGE = "coverage"


def is_coverage(name: Any) -> bool:
    """Whether a name means the share of rows that is answered. A metric of the user's own comes first."""
    return (
        isinstance(name, str)
        and plain_name(name.partition("[")[0]) == COVERAGE
        and not find_measure(COVERAGE)
    )


def coverage_title(name: str) -> str:
    return "Coverage" + "".join(name.strip().partition("[")[1:])


def is_about_coverage(rule: str) -> bool:
    return is_coverage(parse_rule(rule).subject)


def without_coverage(options: Options) -> Options:
    """Coverage is no function of the answered rows, so all that reads those must not meet its name."""
    metric = [name for name in options.metric if not is_coverage(name)]
    require = [rule for rule in options.require if not is_about_coverage(rule)]
    if (metric, require) == (options.metric, options.require):
        return options
    if options.abstain_below is None:
        raise needs_abstention()
    return options.but(metric=metric, require=require)


def needs_abstention() -> InputError:
    return InputError(
        f"Coverage is the share of rows that a model answers when it may abstain. Give"
        f" {Options.abstain_below}."
    )


def check_can_abstain(model: Predictions) -> None:
    model.check_covered("Abstaining")
    if model.mass.trainings and len(model.mass.trainings.cells_by_run) > 1:
        raise InputError(
            f"Each run would answer other rows, so their figures cannot be averaged. Give"
            f" {Options.abstain_below}"
            " only the run that will be used."
        )


def actual_class_in(name: str, model: Predictions) -> Flags:
    """The cells that a coverage is about: those of the actual class in its brackets, or all."""
    _, bracket, label = name.partition("[")
    if not bracket:
        return np.ones(len(model.mass.n), bool)
    return np.asarray(model.actual == model.classes.find(as_label(label.removesuffix("]"))))


@dataclass(frozen=True, eq=False)
class Answered(Estimates):
    """The estimates of the answered rows alone."""

    whole: Estimates
    """Every row, as if each were answered. Its options hold the rules on coverage too."""
    is_answered: Flags
    """For each cell of the whole."""

    @classmethod
    def of(cls, whole: Estimates) -> "Answered":
        model, below = whole.predictions, whole.options.abstain_below
        assert below is not None
        confidence = confidence_of(model)
        check_can_abstain(model)
        is_answered = confidence >= below
        answered = model[np.flatnonzero(is_answered)]
        if not answered.mass.weight.any():
            raise InputError(
                f"None of the {plural(whole.rows, model.unit)} is answered at"
                f" {Options.abstain_below(below)}: the"
                f" highest confidence is {exact(float(confidence[model.mass.weight > 0].max()))}. Give a"
                f" lower one."
            )
        folds = [len(each.mass.trainings.cells) for each in (model, answered) if each.mass.trainings]
        if len(set(folds)) > 1:
            raise InputError(
                f"No row is answered in {folds[0] - folds[1]} of the {folds[0]} folds. Give a lower"
                f" {Options.abstain_below}, or leave out {Options.fold} to pool them."
            )
        if answered.invalid is not None and not answered.invalid.any():
            answered = replace(answered, invalid=None)
        return cls(answered, without_coverage(whole.options), whole, is_answered)

    @property
    def below(self) -> float:
        assert self.options.abstain_below is not None
        return self.options.abstain_below

    @property
    def rows_passed(self) -> int:
        return self.whole.rows - self.rows

    def at(self, threshold: float) -> "Answered":
        """Another threshold changes the answers, and with them the confidence in each."""
        return Answered.of(self.whole.at(threshold))

    @cached_property
    def of_valid_answers(self) -> "Answered | None":
        valid, invalid = self.whole.of_valid_answers, self.predictions.invalid
        return None if valid is None or invalid is None or invalid.all() else Answered.of(valid)

    @cached_property
    def flags(self) -> Estimates:
        """Every row as a flag that is right where it is answered. Their accuracy is the coverage."""
        whole, answered = self.whole.predictions, self.is_answered.view(np.int8)
        classes = Classes("flags", (WRONG, RIGHT))
        flags = Predictions(0, classes, whole.mass, np.ones_like(answered), answered, slices=whole.slices)
        return Estimates(flags, self.options.only({"level", "interval", "seed"}))

    def coverage(self, name: str = COVERAGE) -> Estimate:
        cells = actual_class_in(name, self.whole.predictions)
        if not cells.any():
            return Estimate(np.nan, Interval(), "the class has no actual rows")
        flags = self.flags
        return accuracy_of(
            flags if cells.all() else replace(flags, predictions=flags.predictions[np.flatnonzero(cells)])
        )

    @cached_property
    def passed_on(self) -> Estimates | None:
        """The other rows, as the model would have answered them."""
        rest = self.whole.predictions[np.flatnonzero(~self.is_answered)]
        return Estimates(rest, self.options) if rest.mass.weight.any() else None

    def measure(self, name: str) -> Measure:
        if is_coverage(name):
            raise InputError(
                "Coverage is in the report, for all rows and for each class and slice. Here, name a metric of"
                " the answered rows."
            )
        return super().measure(name)

    def judge(self, rule: Rule) -> Requirement:
        return rule.judge(self.coverage(rule.subject)) if is_coverage(rule.subject) else super().judge(rule)

    @property
    def requirements(self) -> list[Requirement]:
        return list(map(self.judge, self.whole.rules))

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"whole": self.whole, "is_answered": self.is_answered}


def accuracy_of(model: Estimates) -> Estimate:
    return model.estimate(model.measure("accuracy"))


def whole_of(model: Estimates) -> Estimates:
    return model.whole if isinstance(model, Answered) else model


def estimate_named(model: Estimates, name: str) -> Estimate:
    """Any metric, or the coverage."""
    if not is_coverage(name):
        return model.estimate(model.measure(name))
    if not isinstance(model, Answered):
        raise needs_abstention()
    return model.coverage(name)
