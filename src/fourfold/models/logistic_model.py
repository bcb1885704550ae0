"""A logistic regression on numbers and categories, fitted by scikit-learn."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fourfold.base.arrays import Array, Floats, Ints
from fourfold.base.errors import InputError
from fourfold.base.logistic import softmax

# In standard deviations. A larger coefficient is on its way to infinity.
LARGEST_COEFFICIENT = 30.0


def check_scikit_learn(purpose: str = "fit") -> None:
    try:
        import sklearn  # noqa: F401
    except ImportError:
        raise InputError(
            f"{purpose} needs scikit-learn. Install fourfold with its fit extra: pip install '.[fit]'"
        ) from None


@dataclass(frozen=True, eq=False)
class LogisticModel:
    terms: Sequence[tuple[str, str | None]]
    """A feature, and for a category the value that the term stands for."""
    coefficients: Floats
    """classes × (intercept, terms), in the features' own units. The first class is the reference."""
    penalised: bool

    @classmethod
    def fitted(cls, features: Mapping[str, Array], actual: Ints) -> "LogisticModel":
        """Plain maximum likelihood, as R's glm gives, unless that has no finite answer."""
        terms = [
            (name, value)
            for name, values in features.items()
            for value in ([None] if values.dtype.kind == "f" else np.unique(values)[1:].tolist())
        ]
        design = _design(terms, features)
        varies = design.std(0) > 0
        if not varies.any():
            raise InputError(
                "No feature varies in the training rows, so there is nothing to fit. Name one that does"
                " with --features."
            )
        terms, design = [term for term, kept in zip(terms, varies, strict=True) if kept], design[:, varies]
        centre, spread = design.mean(0), design.std(0)
        standard = (design - centre) / spread
        model, troubled = _regression(standard, actual, np.inf)
        two_valued = ((design == design.min(0)) | (design == design.max(0))).all(0)
        # A two-valued feature is judged by its whole step, since a rare category has a tiny spread.
        effects = np.abs(model.coef_) * np.where(two_valued, 2.5 * np.ptp(standard, axis=0), 1)
        penalised = troubled or effects.max() > LARGEST_COEFFICIENT or model.score(standard, actual) == 1
        if penalised:
            model, _ = _regression(standard, actual, 1.0)
        slopes = model.coef_ / spread
        table = np.column_stack([model.intercept_ - slopes @ centre, slopes])
        table = np.vstack([np.zeros_like(table), table]) if len(table) == 1 else table - table[0]
        return cls(terms, table, bool(penalised))

    def probabilities(self, features: Mapping[str, Array]) -> Floats:
        return softmax(self.coefficients[:, 0] + _design(self.terms, features) @ self.coefficients[:, 1:].T)

    @property
    def term_names(self) -> list[str]:
        return ["(intercept)", *(name if value is None else f"{name}={value}" for name, value in self.terms)]


def _design(terms: Sequence[tuple[str, str | None]], features: Mapping[str, Array]) -> Floats:
    rows = len(next(iter(features.values())))
    columns = [features[name] if value is None else features[name] == value for name, value in terms]
    return np.array(columns, np.float64).reshape(len(terms), rows).T


def _regression(design: Floats, actual: Ints, inverse_penalty: float) -> tuple[Any, bool]:
    """The fitted model, and whether the solver complained."""
    from sklearn.linear_model import LogisticRegression

    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        model = LogisticRegression(C=inverse_penalty, solver="newton-cholesky", tol=1e-10, max_iter=100)
        model.fit(design, actual)
    return model, any(
        each.category.__name__ in ("ConvergenceWarning", "LinAlgWarning") for each in complaints
    )
