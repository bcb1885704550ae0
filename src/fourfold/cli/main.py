"""The list of commands, and what becomes of their errors."""

import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress

import click
from click.exceptions import Exit

from fourfold import __version__
from fourfold.base.errors import InputError, InputWarning
from fourfold.base.mentions import in_command
from fourfold.cli.command import examples_text
from fourfold.cli.compare import compare
from fourfold.cli.count import count
from fourfold.cli.diagnose import diagnose
from fourfold.cli.fit import fit
from fourfold.cli.flags import spelt_out
from fourfold.cli.output import tell
from fourfold.cli.plan import plan
from fourfold.cli.plot import plot
from fourfold.cli.report import report
from fourfold.cli.sample import sample
from fourfold.cli.threshold import threshold

COMMANDS = (report, threshold, compare, diagnose, plot, fit, count, plan, sample)
BAD_INPUT = 2
INTERRUPTED = 130
READER_GONE = 141


class InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=InOrder,
    commands=COMMANDS,
    epilog=examples_text([each.examples[0] for each in COMMANDS]),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(__version__, message="fourfold %(version)s")
def overview() -> None:
    """Evaluate classifiers. Exit status: 0 done, 1 a requirement failed, 2 bad input, 70 a crash."""


def _status_of(arguments: list[str]) -> int:
    # Click's own entry point would turn a closed pipe into status 1, which here means a failed requirement.
    try:
        # A doubt is printed as a note, beside the result.
        quiet = warnings.catch_warnings(action="ignore", category=InputWarning)
        with in_command(), quiet, overview.make_context("fourfold", arguments) as context:
            overview.invoke(context)
    except Exit as ending:
        return ending.exit_code
    return 0


def run(arguments: Sequence[str]) -> int:
    try:
        status = _status_of(spelt_out(arguments) or ["--help"])
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return READER_GONE
    except InputError as error:
        message = str(error)
    except click.ClickException as error:
        message = f"{error.format_message()} --help lists the flags."
    except OSError as error:
        message = f"{error.filename or 'Reading or writing failed'}: {error.strerror or error}."
    # Standard error may be the very thing that cannot be written.
    with suppress(OSError):
        tell(message)
    return BAD_INPUT
