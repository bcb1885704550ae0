"""Telling a file's format from its first bytes, and handing it to its reader."""

import errno
import os
import re
from collections.abc import Sequence
from pathlib import Path

from fourfold.base.errors import InputError
from fourfold.base.files import PathLike, failure
from fourfold.base.notes import Note
from fourfold.base.text import plural, printable
from fourfold.options import Options
from fourfold.sources.files.conll import is_conll, open_conll
from fourfold.sources.files.delimited import open_delimited
from fourfold.sources.files.finding import LocalFile, after_lines, as_utf8, local_file, unpacked
from fourfold.sources.files.limits import IsKnown
from fourfold.sources.files.parquet import open_parquet
from fourfold.sources.files.part import Part
from fourfold.sources.files.stacking import Stack
from fourfold.sources.files.table import FileTable
from fourfold.sources.files.workspace import Workspace
from fourfold.sources.paths import CHECK_ACCESS, check_outside_tables, files_of

WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
OTHER_FORMATS = {
    b"ARROW1": "an Arrow file",
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
    b"\x89HDF": "an HDF5 file",
    b"SQLite format": "a database",
    b"%PDF-": "a PDF",
    b"\x89PNG": "an image",
    b"\xfd7zXZ": "packed with xz",
    b"BZh91AY": "packed with bzip2",
    b"version https://git-lfs": "a Git LFS pointer",
    b"<!DOCTYPE html": "a web page",
    b"<!doctype html": "a web page",
    b"<html": "a web page",
    b"<?xml": "XML",
}
# Their rows differ in width, so no separator splits them into a table.
RAGGED_FORMATS = {
    rb"inst# +actual +predicted +error": (
        "Weka's plain text, which cuts long labels short. Choose CSV under Output predictions, or run Weka"
        " with -classifications weka.classifiers.evaluation.output.prediction.CSV."
    ),
    rb"\A(#.*\n)*+[-+]?[0-9.]++( (qid|[0-9]++):[-+0-9.eE]++)++ *(#.*)?\r?\n": (
        "in SVMlight's format, whose labels are the first column. Save that with"
        f" `cut -d' ' -f1 FILE > labels.txt`, and read it with {Options.header}."
    ),
}
ARFF = re.compile(rb"(\s*%.*[\r\n])*+\s*@relation\s", re.IGNORECASE)
JSON = re.compile(rb'(\s*(//|```).*[\r\n])*+\s*(\{\s*["}]|\[\s*\{\s*["}])')


def open_files(paths: Sequence[PathLike], options: Options, is_known: IsKnown) -> FileTable:
    """Open files, folders of parts or "-" (standard input) as one table."""
    if not paths:
        raise InputError("No file was given. Name a file, a folder, or - for standard input.")
    workspace = Workspace()
    name = "standard input" if os.fspath(paths[0]) == "-" else printable(Path(paths[0]).name or str(paths[0]))
    parts = []
    for found in files_of(paths):
        try:
            parts.append(_open_part(local_file(found, workspace), options, is_known, workspace))
        except OSError as error:
            is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            done = "copied to the temporary folder, which TMPDIR sets" if is_full else "read"
            mend = "Free some space there, or set another." if is_full else CHECK_ACCESS
            raise failure(found.name, done, error, mend) from error
    if len(paths) > 1:
        name += f" and {plural(len(paths) - 1, 'more file')}"
        try:
            check_outside_tables(paths)
        except InputError as error:
            # The user may have chosen the current files, or a shell may have listed them all.
            parts[0].notes.append(Note("versioned-table", str(error)))
    return Stack(name, parts, options.na, workspace)


def _open_part(source: LocalFile, options: Options, is_known: IsKnown, workspace: Workspace) -> Part:
    source = unpacked(source, workspace)
    magic = source.start(32)
    if magic.startswith(b"\x93NUMPY") or _first_in_zip(source).endswith(b".npy"):
        from fourfold.sources.files.numpy_files import open_arrays

        return open_arrays(source, options, is_known, workspace)
    if magic.startswith(WORKBOOKS):
        from fourfold.sources.files.sheets import open_workbook

        return open_workbook(source, options, is_known, workspace)
    if magic.startswith(b"PAR1") and not magic[4:5].isalnum():
        return open_parquet(source, workspace)
    for start, kind in OTHER_FORMATS.items():
        if magic.startswith(start):
            raise InputError(f"{source.name} is {kind}. Save the table as CSV, Parquet, JSON or xlsx.")
    source = after_lines(as_utf8(source, options.encoding, workspace), options.skip, workspace)
    text = source.start(1 << 16).removeprefix(b"\xef\xbb\xbf")
    if b"\0" in text[:4]:
        raise source.bad_bytes()
    named_json = re.search(r"\.(json|jsonl|ndjson)(\.\w+)?$", source.name, re.IGNORECASE)
    if options.separator is None and (JSON.match(text) or (named_json and text.strip())):
        from fourfold.sources.files.records import open_json

        return open_json(source, options, is_known, workspace)
    if is_conll(source.name, options):
        return open_conll(source, options, is_known, workspace)
    if ARFF.match(text):
        from fourfold.sources.files.arff import open_arff

        return open_arff(source, workspace)
    for pattern, advice in RAGGED_FORMATS.items() if options.separator is None else ():
        if re.search(pattern, text):
            raise InputError(f"{source.name} is {advice}")
    return open_delimited(source, options, is_known, workspace)


def _first_in_zip(source: LocalFile) -> bytes:
    """The name of an archive's first file."""
    start = source.start(1 << 10)
    return start[30 : 30 + int.from_bytes(start[26:28], "little")] if start.startswith(WORKBOOKS[0]) else b""
