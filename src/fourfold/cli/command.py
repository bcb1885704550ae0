"""A command, made from a function, its flags and its examples."""

from collections.abc import Callable
from typing import Any

import click

from fourfold.cli.flags import Flag, Many
from fourfold.cli.keywords import as_keywords

FILES = "A FILE is a data file, a folder of parts, a saved tally, or - for standard input."


def examples_text(lines: list[str]) -> str:
    # Click rewraps a paragraph unless it opens with \b.
    return "\n".join(["\b\nExamples:", *(f"  {line}" for line in lines)])


class Command(click.Command):
    """What the user gave reaches the function as the library's keywords. Of two flags, the later counts."""

    def __init__(
        self, work: Callable[..., None], flags: tuple[Flag, ...], examples: str, one_file: str | None
    ) -> None:
        self.flags = list({flag.keyword: flag for flag in flags}.values())
        self.examples = examples.strip().splitlines()
        self.summary = work.__doc__ or ""
        files = (
            click.Argument([one_file]) if one_file else click.Argument(["files"], nargs=-1, metavar="FILE...")
        )
        super().__init__(
            work.__name__,
            callback=lambda **given: work(**as_keywords(given)),
            params=[files, *map(_option, self.flags)],
            help=self.summary if one_file else f"{self.summary}\n\n{FILES}",
            short_help=self.summary,
            epilog=examples_text(self.examples),
        )

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for panel in dict.fromkeys(flag.panel for flag in self.flags):
            with formatter.section(panel):
                formatter.write_dl([(flag.usage, flag.help) for flag in self.flags if flag.panel == panel])


def _option(flag: Flag) -> click.Option:
    kinds: dict[Any, dict[str, Any]] = {bool: {"is_flag": True}, Many: {"multiple": True}}
    return click.Option([flag.keyword, *flag.spellings], **kinds.get(flag.kind, {"type": flag.kind}))


def command(
    *flags: Flag, examples: str, one_file: str | None = None
) -> Callable[[Callable[..., None]], Command]:
    """The function takes `files`, or else the argument that `one_file` names."""
    return lambda work: Command(work, flags, examples, one_file)
