"""Where a command's result goes, and in which format."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click.exceptions import Exit

from fourfold.analysis.display import Result, records_of, subject_of
from fourfold.base.errors import InputError
from fourfold.base.files import atomic_path, write_text
from fourfold.base.text import listing, printable, quote
from fourfold.ingest.reading import check_choice
from fourfold.render.blocks import Block
from fourfold.render.markdown import as_markdown
from fourfold.render.outline import outline
from fourfold.render.spreadsheet import as_csv, frame_as_csv
from fourfold.render.text import as_text

if TYPE_CHECKING:
    import polars as pl

FORMATS = ("text", "json", "markdown", "csv", "html")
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
    def taken_from(cls, options: dict[str, Any], inputs: Sequence[str | None]) -> "Destination":
        """Take --format and --output out of the options, and check every file that is to be written."""
        format, path = options.pop("format", None), options.pop("output", None)
        path = None if path == "-" else path
        tables = [options.get(name) for name in ("errors", "save_predictions")]
        check_outputs([path, *tables], [*inputs, options.get("truth")])
        for table in filter(None, tables):
            if Path(table).suffix.lower() not in TABLE_SUFFIXES:
                raise InputError(f"{quote(table)} must end in one of {listing(TABLE_SUFFIXES)}.")
        if path and not format and Path(path).suffix and Path(path).suffix.lower() not in SUFFIXES:
            raise InputError(
                f"The suffix of {quote(path)} names no format. Use one of {listing(SUFFIXES)}, or --format."
            )
        format = format or SUFFIXES.get(Path(path or "").suffix.lower(), "text")
        check_choice("format", format, FORMATS)
        if rows := options.pop("html_rows", 0):
            from fourfold.render.page.markup import check_rows

            if format != "html":
                raise InputError("--html-rows is for the HTML page. For other formats, use --errors FILE.")
            check_rows(rows)
        return cls(format, path, rows)

    def deliver(
        self, result: Result[Any], more_blocks: Sequence[Block] = (), more_json: dict[str, Any] | None = None
    ) -> None:
        """Print or write the result, and end with status 1 if a requirement failed."""
        text = self._formatted(result, more_blocks, more_json or {}).rstrip("\n") + "\n"
        if self.path:
            write_text(self.path, text)
        else:
            sys.stdout.write(text)
        if self.path or self.format not in ("text", "markdown"):
            tell_failures(result)
        if self.format == "csv":
            tell_notes(result)
        if not result.passed:
            raise Exit(1)

    def _formatted(self, result: Result[Any], more_blocks: Sequence[Block], more_json: dict[str, Any]) -> str:
        if self.format == "json":
            return json.dumps(result.to_dict() | more_json, indent=2, allow_nan=False)
        if self.format == "csv":
            records, columns = records_of(result)
            rows = [[record.get(name) for name in columns] for record in records]
            on_screen = not self.path and sys.stdout.isatty()
            return as_csv(columns, (map(_harmless, row) for row in rows) if on_screen else rows)
        if self.format == "html":
            from fourfold.render.page.markup import as_page

            return as_page(subject_of(result), more_blocks, self.html_rows)
        blocks = [*outline(subject_of(result)), *more_blocks]
        return as_text(blocks) if self.format == "text" else as_markdown(blocks)


def _harmless(cell: Any) -> Any:
    return printable(cell) if isinstance(cell, str) else cell


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def tell_notes(result: Result[Any]) -> None:
    for note in result.notes:
        tell(f"! {note.message}")


def tell_failures(result: Result[Any]) -> None:
    for failed in (each for each in result.requirements if not each.met):
        tell(f"FAILED {failed.rule}: {failed.reason}.")


def check_outputs(outputs: Sequence[str | None], inputs: Sequence[str | None]) -> None:
    """Refuse, before any work, to write over an input or into a folder that is not there."""
    taken = {Path(path).expanduser().resolve() for path in inputs if path}
    for path in filter(None, outputs):
        target = Path(path).expanduser().resolve()
        if target in taken:
            raise InputError(
                f"{quote(path)} is already an input or output of this command. Choose another name."
            )
        if not target.parent.is_dir():
            raise InputError(f"{quote(path)} cannot be written: its folder does not exist.")
        taken.add(target)


def write_table(frame: "pl.DataFrame", path: str) -> None:
    suffix = Path(path).suffix.lower()
    if suffix in (".csv", ".tsv"):
        write_text(path, frame_as_csv(frame, "\t" if suffix == ".tsv" else ","))
        return
    with atomic_path(path) as scratch:
        frame.write_parquet(scratch) if suffix == ".parquet" else frame.write_ndjson(scratch)
