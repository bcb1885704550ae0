"""The entry point: the list of commands, and what becomes of their errors."""

import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from fourfold import __version__
from fourfold.base.errors import InputError
from fourfold.cli import compare, count, fit, flags, plot, report, threshold
from fourfold.cli.output import tell

COMMANDS = (report, threshold, compare, plot, fit, count)
BAD_INPUT = 2
INTERRUPTED = 130
READER_GONE = 141


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"fourfold {__version__}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Evaluate classifiers. Exit status: 0 done, 1 a requirement failed, 2 bad input."""


def _epilog(examples: Sequence[str]) -> str:
    return "\n\n".join(["Examples:", *examples])


def build() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    examples = {module: module.EXAMPLES.strip().splitlines() for module in COMMANDS}
    app.callback(epilog=_epilog([lines[0] for lines in examples.values()]))(_overview)
    for module, lines in examples.items():
        app.command(epilog=_epilog(lines))(getattr(module, module.__name__.rpartition(".")[2]))
    return app


def run(arguments: Sequence[str]) -> int:
    try:
        status = build()(
            flags.spelt_out(arguments) or ["--help"], prog_name="fourfold", standalone_mode=False
        )
        sys.stdout.flush()
    except InputError as error:
        tell(str(error))
        return BAD_INPUT
    except typer.TyperException as error:
        tell(f"{error.format_message().rstrip('.')}. --help lists the flags.")
        return BAD_INPUT
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except BrokenPipeError:
        # Python would otherwise complain once more when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return READER_GONE
    return status if isinstance(status, int) else 0


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(run(sys.argv[1:]))
