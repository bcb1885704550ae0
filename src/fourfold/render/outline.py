"""Any result as blocks."""

from fourfold.analysis.choice import Choice
from fourfold.analysis.contest import Contest
from fourfold.analysis.report import Report
from fourfold.render.blocks import Block
from fourfold.render.choice_blocks import choice_blocks
from fourfold.render.contest_blocks import contest_blocks
from fourfold.render.report_blocks import report_blocks


def outline(subject: Report | Choice | Contest) -> list[Block]:
    if isinstance(subject, Report):
        return report_blocks(subject)
    return choice_blocks(subject) if isinstance(subject, Choice) else contest_blocks(subject)
