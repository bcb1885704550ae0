"""A metric as a scorer for scikit-learn, which is imported only when it asks for metadata routing."""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from fourfold.base.errors import InputError
from fourfold.base.option import Stage, keywords
from fourfold.measures.estimators import PairShare
from fourfold.measures.names import Measure, parse_measure
from fourfold.measures.own import is_own
from fourfold.measures.registry import Basis, Metric
from fourfold.measures.values import why_inapplicable, why_not_probabilities
from fourfold.models.answers import OF_ROWS, Answers
from fourfold.options import Options, options_of
from fourfold.results.estimate import Estimate
from fourfold.results.evaluation.evaluation import evaluation_of


# scikit-learn looks a scorer up in a dict, so it must have a hash.
@dataclass(repr=False, eq=False)
class Scorer:
    metric: str
    options: Mapping[str, Any]
    weight_request: bool | str | None = None
    """Under metadata routing: whether to take `sample_weight`, or under which other name. None is unsaid."""
    carried: Callable[[], Measure] | None = None
    """A user's own metric, in a copy that may be in a process where nobody defined it."""

    def __getstate__(self) -> dict[str, Any]:
        metric, average = self._measure.metric, self._measure.average
        if not is_own(metric):
            return vars(self)
        from joblib import wrap_non_picklable_objects

        return vars(self) | {"carried": wrap_non_picklable_objects(lambda: Measure(metric, average))}

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self.options.items())
        return f"fourfold.scorer({self.metric!r}{options})"

    def __call__(self, model: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        entry, options = self._entry, self._weighted(sample_weight)
        of_labels = entry.is_of_decisions and options.threshold is None and not options.logits
        ranks_only = entry.is_of_ranks and not options.bins
        answers = Answers(model, X, y, options)
        found = self._estimate(answers.as_options(labels=of_labels, scores=False, ranks_only=ranks_only))
        value = self._sign * self._comparable(found.value)
        if math.isnan(found.value):
            warnings.warn(f"{self.metric} is undefined ({found.reason}), and scores {value:g}.", stacklevel=2)
        return value

    @property
    def _measure(self) -> Measure:
        return self.carried() if self.carried else parse_measure(self.metric.partition("[")[0])

    @property
    def _entry(self) -> Metric:
        return self._measure.metric

    def _weighted(self, sample_weight: Any) -> Options:
        if sample_weight is not None and self.options.get("weight") is not None:
            raise InputError(f"This scorer has {Options.weight} and was given sample_weight too. Keep one.")
        return Options(**self.options if sample_weight is None else {**self.options, "weight": sample_weight})

    def _estimate(self, options: Options) -> Estimate:
        model = evaluation_of(None, options)._model
        measure, classes = model.for_class_in(self.metric, self._measure), model.predictions.classes
        is_same_for_both = measure.metric.basis is Basis.LOSS or isinstance(
            measure.metric.estimator, PairShare
        )
        is_of_neither = classes.positive is None and measure.label is None and not measure.average
        if classes.task == "binary" and is_of_neither and is_same_for_both:
            model = replace(
                model, predictions=replace(model.predictions, classes=replace(classes, positive=1))
            )
        if reason := why_inapplicable(measure, model.sample) or why_not_probabilities(measure, model.sample):
            raise InputError(f"{self.metric} cannot score this model: {reason}. Choose another metric.")
        return model.estimate(measure)

    def _comparable(self, value: float) -> float:
        """Several of scikit-learn's searches take NaN for the highest score, so no model may earn one."""
        entry = self._entry
        if not math.isnan(value) or not (entry.is_of_decisions or entry.basis is Basis.CUTS):
            return value
        if entry.better == "lower":
            return entry.high
        return 0.0 if math.isfinite(entry.low) else entry.low

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Under metadata routing, say whether to take `sample_weight`, or give the name that it comes by."""
        from sklearn import get_config

        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError("set_score_request needs sklearn.set_config(enable_metadata_routing=True).")
        self.weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> Any:
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=self.weight_request)
        return request

    # scikit-learn reads the rest under these private names: a dict of scorers asks the first, and
    # TunedThresholdClassifierCV builds a scorer of its own from the others.

    def _accept_sample_weight(self) -> bool:
        return True

    _get_metadata_request = get_metadata_routing

    @property
    def _sign(self) -> int:
        return -1 if self._entry.better == "lower" else 1

    @property
    def _kwargs(self) -> dict[str, Any]:
        return {"pos_label": self.options.get("positive")}

    def _score_func(self, y: Any, predicted: Any, sample_weight: Any = None, pos_label: Any = None) -> float:
        options = self._weighted(sample_weight).but(actual=y, predicted=predicted)
        return self._comparable(self._estimate(options).value)


@keywords(*options_of(Stage.COLUMNS, Stage.MEANING, but=OF_ROWS))
def scorer(metric: str, **options: Any) -> Any:
    """A scorer for scikit-learn's `scoring=`. Where lower is better, as for a loss, it gives the negative."""
    options = {name: list(each) if isinstance(each, Iterator) else each for name, each in options.items()}
    made = Scorer(metric, options)
    if made._entry.better is None:
        raise InputError(
            f"Neither a higher nor a lower {metric} is better, so it cannot rank models. Use a metric that"
            " has a better direction, such as log_loss or f1."
        )
    # A search would turn a bad option into a NaN for every fold.
    Options(**options)
    return made
