"""How a metric's other names are written as titles."""

CAPITALS = frozenset(
    {
        "ac1",
        "ap",
        "auc",
        "auprc",
        "auroc",
        "dor",
        "fdr",
        "fnr",
        "fpr",
        "lr+",
        "lr-",
        "mae",
        "npv",
        "ovo",
        "ppv",
        "pr",
    }
    | {"qwk", "tnr", "tpr"}
)
SPELT = {
    "c_statistic": "C-statistic",
    "cohen_kappa": "Cohen's kappa",
    "cross_entropy": "Cross-entropy",
    "gmean": "G-mean",
    "iou": "IoU",
    "logloss": "Log loss",
    "oe_ratio": "O/E ratio",
    "scaled_brier": "Scaled Brier",
    "somers_d": "Somers' D",
}
# Segmentation calls their macro average the mean.
OF_MASKS = {"jaccard": "iou", "f1": "dice"}


def alias_title(alias: str) -> str:
    words = " ".join(word.upper() if word in CAPITALS else word for word in alias.split("_"))
    return SPELT.get(alias) or words[0].upper() + words[1:]
