"""CSV in which users' text stays text when a spreadsheet opens it."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from fourfold.base.text import guarded

if TYPE_CHECKING:
    import polars as pl


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return guarded(value) if isinstance(value, str) else value


def as_csv(header: Sequence[str], rows: Iterable[Iterable[Any]], separator: str = ",") -> str:
    text = io.StringIO()
    # With both characters in the line end, the writer quotes a cell that holds either.
    writer = csv.writer(_UnixLines(text), delimiter=separator, lineterminator="\r\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def frame_as_csv(frame: "pl.DataFrame", separator: str = ",") -> str:
    return as_csv(frame.columns, frame.iter_rows(), separator)


class _UnixLines:
    def __init__(self, text: io.StringIO) -> None:
        self._text = text

    def write(self, row: str) -> int:
        return self._text.write(row.removesuffix("\r\n") + "\n")
