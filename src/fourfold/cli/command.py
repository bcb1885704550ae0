"""A command, made from a function, its flags and its examples."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click

from fourfold.base.errors import InputError
from fourfold.base.kinds import COLUMN, STEPS, as_list
from fourfold.base.option import Option, Stage
from fourfold.cli.flags import WRITTEN, as_keywords, expanded, the_last
from fourfold.cli.targets import check_outputs
from fourfold.cli.threshold_files import file_in
from fourfold.options import Options

FILES = "A FILE is a data file, a folder of parts, a saved tally, or - for standard input."


def examples_text(lines: list[str]) -> str:
    # Click rewraps a paragraph unless it opens with \b.
    return "\n".join(["\b\nExamples:", *(f"  {line}" for line in lines)])


class Command(click.Command):
    """The function gets the files, and what else the user gave as the library's keywords."""

    def __init__(
        self, work: Callable[..., None], flags: Sequence[Option[Any]], examples: str, one_file: str | None
    ) -> None:
        # Of two flags with one name the later counts, so that a command can reword one.
        self.flags = list({flag.name: flag for flag in flags}.values())
        self.examples = examples.strip().splitlines()
        self._work, self._one_file = work, one_file
        self.instead: Mapping[str, str] = {}
        """For a flag that only other commands have, what to do here."""
        self.summary = work.__doc__ or ""
        files = click.Argument(["files"], nargs=1 if one_file else -1, metavar=one_file or "FILE...")
        super().__init__(
            work.__name__,
            callback=self._run,
            params=[files, *map(_option, self.flags)],
            help=self.summary if one_file else f"{self.summary}\n\n{FILES}",
            short_help=self.summary,
            epilog=examples_text(self.examples),
        )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            if advice := self.instead.get(error.option_name):
                raise InputError(f"{self.name} has no {error.option_name}. {advice}") from None
            raise

    def _run(self, files: str | Sequence[str], **typed: Any) -> None:
        for flag in self.flags:
            if flag.kind.metavar and not flag.kind.repeats:
                typed[flag.name] = the_last(flag, typed[flag.name])
        paths = expanded(as_list(files))
        if self._one_file and len(paths) > 1:
            raise InputError(
                f"{self._one_file} is one file or folder, but {len(paths):,} match the pattern. Name one, or"
                " the folder that holds them."
            )
        inputs, outputs = list(paths), list[str]()
        for flag in self.flags:
            if flag.kind.metavar == "FILE":
                (outputs if flag.kind is WRITTEN else inputs).extend(filter(None, as_list(typed[flag.name])))
        inputs += filter(None, map(file_in, as_list(typed.get(Options.threshold.name))))
        check_outputs(outputs, inputs)
        self._work(paths, **as_keywords(self.flags, typed))

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for stage in Stage:
            if rows := [described(flag) for flag in self.flags if flag.stage is stage]:
                with formatter.section(stage.value):
                    formatter.write_dl(rows)


def _spellings(flag: Option[Any]) -> list[str]:
    return [flag.flag, "-o"] if flag.name == "output" else [flag.flag]


def described(flag: Option[Any]) -> tuple[str, str]:
    """How a flag is typed, and what it does."""
    default = flag.kind.default
    repeats = flag.kind.repeats and flag.kind is not COLUMN
    more = f" Default: {default}." if default and default is not True else " Repeatable." * repeats
    return f"{', '.join(_spellings(flag))} {flag.kind.metavar or ''}".strip(), flag.help + more


def _option(flag: Option[Any]) -> click.Option:
    names = [flag.name, *_spellings(flag)]
    if flag.kind.metavar is None:
        return click.Option(names, is_flag=True)
    is_whole = flag.kind.accepts in (int, int | None) or flag.kind is STEPS
    return click.Option(names, type=int if is_whole else str, multiple=True)


def command(
    *flags: Option[Any], examples: str, one_file: str | None = None
) -> Callable[[Callable[..., None]], Command]:
    """`one_file` names the argument of a command that takes exactly one."""
    return lambda work: Command(work, flags, examples, one_file)
