"""CoNLL files: a line for each token, and an empty line after each sentence. A sentence becomes one row."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.spelling import is_fraction
from fourfold.base.text import plural
from fourfold.options import Options
from fourfold.sources.files.finding import LocalFile, text_lines
from fourfold.sources.files.limits import MOST_JSON_RECORD_BYTES, MOST_LINE_BYTES, IsKnown
from fourfold.sources.files.part import Field, Part, Scan
from fourfold.sources.files.workspace import Workspace

# What follows the word in a token's line, and hardly in a comment.
TAG_OR_ID = re.compile(r"[A-Za-z]([-_].+)?|-?[0-9]+")
# Other kinds of space, such as the no-break one, belong to the word.
BLANKS = " \t\r\n"


def is_conll(name: str, options: Options) -> bool:
    """Text is, if its name or the task says so, unless something says that it is a table."""
    suffixes = set(name.lower().split(".")[1:])
    if options.separator or options.label_separator or "csv" in suffixes:
        return False
    is_named = options.task is None and options.header and not suffixes.isdisjoint(["conll", "iob", "bio"])
    return is_named or options.task == "spans" or options.scheme is not None


def open_conll(source: LocalFile, options: Options, is_known: IsKnown, workspace: Workspace) -> Part:
    path, lines, starts = workspace.new_path(), _Lines(source), list[int]()
    header: list[str] = []
    ends_in_score = False
    with path.open("w", encoding="utf-8") as copy:
        for start, tokens in lines.sentences():
            if not starts and not header and all(map(is_known, tokens[0][-2:])):
                header, start = tokens.pop(0), start + 1
            if tokens:
                if not starts and lines.width <= 2 and not options.truth:
                    _check_two_tags(source, tokens, options)
                ends_in_score |= not starts and lines.width > 2 and any(is_fraction(x[-1]) for x in tokens)
                starts.append(start)
                columns = {f"c{place}": each for place, each in enumerate(zip(*tokens, strict=True))}
                copy.write(json.dumps(columns, ensure_ascii=False) + "\n")
    if not starts:
        raise InputError(f"{source.name} holds no tokens. Give a line for each, which ends with its tags.")
    # Beside a file of the truth, each file has one column of tags.
    tags = ["label"] if options.truth else ["actual", "predicted"]
    names = header or _names(lines.width, tags + [""] * ends_in_score)
    fields = tuple(Field(name, f"c{place}", "VARCHAR[]") for place, name in enumerate(names))
    types = ", ".join(f"'{each.sql}': '{each.type}'" for each in fields)
    scan = Scan(
        "read_json",
        f"columns = {{{types}}}, format = 'newline_delimited', compression = 'uncompressed',"
        f" maximum_object_size = {MOST_JSON_RECORD_BYTES}",
        fields,
    )
    skipped = Note("comment-lines", f"{source.name}: skipped {plural(lines.comments, 'comment line')}.")
    return Part(
        source, path, scan, lambda row: f"line {starts[row]:,}", notes=[skipped] * (lines.comments > 0)
    )


def _check_two_tags(source: LocalFile, tokens: list[list[str]], options: Options) -> None:
    """A file of words and their tags is only half of what is needed."""
    words = [
        token[0] for token in tokens if not TAG_OR_ID.fullmatch(token[0]) and token[0] not in options.map
    ]
    if len(tokens[0]) == 1 or 2 * len(words) > len(tokens):
        raise InputError(
            f"{source.name} has only one column of tags. End each line with the actual and the predicted tag,"
            f" or name the file that holds the actual ones with {Options.truth}. Spaces or tabs must"
            " separate the columns."
        )


def _names(width: int, tags: list[str]) -> list[str]:
    return ["token", *[""] * width][: width - len(tags)] + tags


@dataclass
class _Lines:
    source: LocalFile
    width: int = 0
    comments: int = 0
    _tokens: list[list[str]] = field(default_factory=list)

    def sentences(self) -> Iterator[tuple[int, list[list[str]]]]:
        """Each one's first line, and the fields of its tokens."""
        start = 0
        for number, line in enumerate(text_lines(self.source, MOST_LINE_BYTES), 1):
            fields = _fields(line)
            if not fields or fields[0] == "-DOCSTART-":
                if self._tokens:
                    yield start, self._tokens
                self._tokens = []
            elif line[0] == "#" and self._is_comment(fields):
                self.comments += 1
            else:
                self.width = self.width or len(fields)
                if len(fields) != self.width:
                    raise InputError(
                        f"{self.source.name}, line {number:,}: the line has {plural(len(fields), 'column')}"
                        f" but the first token's has {self.width}. Give every token all its tags, with tabs"
                        " between them if a word holds a space. If this is a table and no CoNLL file, name"
                        f" its {Options.separator}."
                    )
                start = start if self._tokens else number
                self._tokens.append(fields)
        if self._tokens:
            yield start, self._tokens

    def _is_comment(self, fields: list[str]) -> bool:
        """Comments stand above a sentence. A hashtag, or the sign itself, is a word like any other."""
        if self._tokens or (len(fields) == self.width and fields[0].strip("#")):
            return False
        # A comment may end in a number too, as in "# sentence 12".
        last = fields[1:][-2:] if fields[-1].isdigit() and len(fields) > 2 else fields[-1:]
        return "=" in fields[1:] or not all(map(TAG_OR_ID.fullmatch, last))


def _fields(line: str) -> list[str]:
    """Between tabs a word may hold spaces, or be one. But tags may have been added after a space."""
    line = line.rstrip(BLANKS)
    word, tab, rest = line.partition("\t")
    fields = (rest if tab else line).replace("\t", " ").split(" ")
    if "" in fields:
        fields = list(filter(None, fields))
    return [word.strip(" "), *fields] if tab else fields
