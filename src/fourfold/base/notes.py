"""A remark that travels with a result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """Says how the input was read, or that a number misleads. Codes are stable; wording is not."""

    __module__ = "fourfold"

    code: str
    message: str
