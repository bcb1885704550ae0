"""A baseline model's coefficients in print."""

from typing import TYPE_CHECKING

from fourfold.base.text import plural, quote
from fourfold.render.blocks import Block, Heading, Table
from fourfold.render.figures import short

if TYPE_CHECKING:
    from fourfold.analysis.baseline import Baseline


def coefficient_blocks(baseline: "Baseline") -> list[Block]:
    fitted = f"Logistic regression on {plural(baseline.training_rows, 'training row')}"
    rows = [
        [short(each["class"]), short(each["feature"]), f"{each['value']:.5g}"]
        for each in baseline.coefficients()
    ]
    return [
        Heading(f"{fitted}, as log-odds against {quote(baseline.classes[0])}"),
        Table(["class", "feature", "coefficient"], rows, "llr"),
    ]
