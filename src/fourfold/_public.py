"""Where each public name lives."""

# ruff: noqa: F401
from fourfold.analysis.api import compare, count, evaluate
from fourfold.analysis.comparison import Comparison, Difference
from fourfold.analysis.confusion import Confusion
from fourfold.analysis.estimate import Estimate
from fourfold.analysis.evaluation import Evaluation, ThresholdChoice
from fourfold.analysis.models import evaluate_model, scorer
from fourfold.analysis.rules import Requirement
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.ingest.counted import load
from fourfold.tally.tally import Tally
