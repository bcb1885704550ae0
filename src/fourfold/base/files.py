"""Writing output files whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from fourfold.base.errors import InputError
from fourfold.base.text import printable

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` once the block has ended well."""
    target = Path(path).expanduser()
    if target.is_char_device() or target.is_fifo():
        yield target
        return
    target = target.resolve()
    scratch = target.with_name(f".fourfold-{secrets.token_hex(6)}{target.suffix}")
    try:
        scratch.touch(exist_ok=False)
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{printable(str(path))}: cannot be written: {error.strerror or error}.") from error


def write_text(path: PathLike, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")
