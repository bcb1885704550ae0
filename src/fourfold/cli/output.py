"""Where a command's result goes, and in which format."""

import io
import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click.exceptions import Exit

from fourfold.base.errors import InputError
from fourfold.base.files import failure, output_file, write_text
from fourfold.base.text import listing, printable, quote
from fourfold.interpret.doubts import SETTLED_BY
from fourfold.render.markdown import as_markdown
from fourfold.render.sections import Section
from fourfold.render.spreadsheet import as_csv, frame_as_csv
from fourfold.render.text import as_text
from fourfold.results.result import Result, check_raw_rows

if TYPE_CHECKING:
    import polars as pl

SUFFIXES = {
    ".txt": "text",
    ".json": "json",
    ".md": "markdown",
    ".csv": "csv",
    ".html": "html",
    ".htm": "html",
}
TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet")


@dataclass(frozen=True)
class Destination:
    format: str
    path: str | None
    html_rows: int = 0

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> "Destination":
        """Take --format and --output out of the options, and check the suffixes of what is to be written."""
        format, path = options.pop("format", None), options.pop("output", None)
        path = None if path == "-" else path
        tables = [options.get(name) for name in ("errors", "save_predictions")]
        for table in filter(None, tables):
            check_table_suffix(table)
        if path and not format and Path(path).suffix and Path(path).suffix.lower() not in SUFFIXES:
            raise InputError(
                f"The suffix of {quote(path)} names no format. Use one of {listing(SUFFIXES)}, or --format."
            )
        format = format or SUFFIXES.get(Path(path or "").suffix.lower(), "text")
        if rows := options.pop("html_rows", 0):
            if format != "html":
                raise InputError("--html-rows is for the HTML page. For other formats, use --errors FILE.")
            check_raw_rows(rows)
        return cls(format, path, rows)

    def deliver(
        self,
        result: Result,
        more_sections: Sequence[Section] = (),
        more_json: dict[str, Any] | None = None,
        other_csv: Sequence[dict[str, Any]] | None = None,
    ) -> None:
        """Print or write the result, and end with status 1 if a requirement failed.

        A CSV file holds one table, so `other_csv` takes the place of the result's own.
        """
        if other_csv and self.format == "csv":
            text = as_csv(list(other_csv[0]), (row.values() for row in other_csv))
        else:
            text = self._formatted(result, more_sections, more_json or {})
        text = text.rstrip("\n") + "\n"
        if self.path:
            write_text(self.path, text)
        else:
            _print(text, is_document=self.format != "text")
        if self.path or self.format not in ("text", "markdown"):
            tell_failures(result)
            tell_notes(result, only_doubts=self.format != "csv")
        if not result.passed:
            raise Exit(1)

    def _formatted(self, result: Result, more_sections: Sequence[Section], more_json: dict[str, Any]) -> str:
        if self.format == "json":
            return json.dumps(result.to_dict() | more_json, indent=2, allow_nan=False)
        if self.format == "csv":
            records, columns = result._records(), result._COLUMNS
            rows = [[record.get(name) for name in columns] for record in records]
            on_screen = not self.path and sys.stdout.isatty()
            return as_csv(columns, (map(_harmless, row) for row in rows) if on_screen else rows)
        if self.format == "html":
            return result._html(self.html_rows, more_sections)
        sections = [*result._sections(), *more_sections]
        return as_text(sections) if self.format == "text" else as_markdown(sections)


def _print(text: str, *, is_document: bool) -> None:
    """A document that is redirected gets the bytes that --output would write, whatever the locale."""
    if is_document and isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise failure("Standard output", "written", error) from error


def _harmless(cell: Any) -> Any:
    return printable(cell) if isinstance(cell, str) else cell


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def tell_notes(result: Result, *, only_doubts: bool = False) -> None:
    for note in result.notes:
        # Nobody opens the file of a gate that passed, so its warning belongs in the log too.
        if note.code in (*SETTLED_BY, "worse-unchecked", "baseline-assumed") or not only_doubts:
            tell(f"! {note.message}")


def tell_failures(result: Result) -> None:
    for failed in (each for each in result.requirements if not each.met):
        tell(f"FAILED {failed.rule}: {failed.reason}.")


def check_table_suffix(path: str) -> None:
    if Path(path).suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(f"{quote(path)} must end in one of {listing(TABLE_SUFFIXES)}.")


def print_table(frame: "pl.DataFrame") -> None:
    rows = (map(_harmless, row) if sys.stdout.isatty() else row for row in frame.iter_rows())
    header = [*map(_harmless, frame.columns)] if sys.stdout.isatty() else frame.columns
    _print(as_csv(header, rows), is_document=True)


def write_table(frame: "pl.DataFrame", path: str) -> None:
    suffix = Path(path).suffix.lower()
    if suffix in (".csv", ".tsv"):
        write_text(path, frame_as_csv(frame, "\t" if suffix == ".tsv" else ","))
        return
    # Polars would report a full disk as an error of its own.
    packed = io.BytesIO()
    frame.write_parquet(packed) if suffix == ".parquet" else frame.write_ndjson(packed)
    with output_file(path) as file:
        file.write(packed.getbuffer())
