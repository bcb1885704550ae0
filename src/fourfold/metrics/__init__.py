"""scikit-learn's classification metrics: the same names, arguments and results, on fourfold's tallies.

These functions follow scikit-learn's conventions, not fourfold's own, and do not need it installed.
"""

from fourfold.metrics._alerts import UndefinedMetricWarning
from fourfold.metrics._areas import average_precision_score, roc_auc_score
from fourfold.metrics._curves import (
    auc,
    confusion_matrix_at_thresholds,
    det_curve,
    precision_recall_curve,
    roc_curve,
)
from fourfold.metrics._losses import brier_score_loss, log_loss, top_k_accuracy_score
from fourfold.metrics._rates import (
    f1_score,
    fbeta_score,
    jaccard_score,
    npv_score,
    precision_recall_fscore_support,
    precision_score,
    recall_score,
    specificity_score,
)
from fourfold.metrics._report import classification_report
from fourfold.metrics._tables import (
    accuracy_score,
    balanced_accuracy_score,
    class_likelihood_ratios,
    cohen_kappa_score,
    confusion_matrix,
    hamming_loss,
    matthews_corrcoef,
    multilabel_confusion_matrix,
    zero_one_loss,
)

__all__ = [
    "UndefinedMetricWarning",
    "accuracy_score",
    "auc",
    "average_precision_score",
    "balanced_accuracy_score",
    "brier_score_loss",
    "class_likelihood_ratios",
    "classification_report",
    "cohen_kappa_score",
    "confusion_matrix",
    "confusion_matrix_at_thresholds",
    "det_curve",
    "f1_score",
    "fbeta_score",
    "hamming_loss",
    "jaccard_score",
    "log_loss",
    "matthews_corrcoef",
    "multilabel_confusion_matrix",
    "npv_score",
    "precision_recall_curve",
    "precision_recall_fscore_support",
    "precision_score",
    "recall_score",
    "roc_auc_score",
    "roc_curve",
    "specificity_score",
    "top_k_accuracy_score",
    "zero_one_loss",
]

# Pickles name a function by its module, so give each the public one, which will not move.
for _name in __all__:
    globals()[_name].__module__ = __name__
