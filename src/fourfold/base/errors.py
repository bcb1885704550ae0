"""The one exception that bad input raises, and the one warning that doubtful input gives."""

import re

from fourfold.base.mentions import mentioned, spoken


class InputError(ValueError):
    """Bad input or usage. The message names the place, the cause and the mend."""

    # Tracebacks and pickles should show the public name.
    __module__ = "fourfold"

    options: tuple[str, ...]
    """The options that the message names, by their Python names."""

    def __init__(self, message: str = "", place: str | None = None) -> None:
        self.options, self._place = mentioned(message), place
        # The first letter is changed before mentions are spelt, since a keyword has only one spelling.
        first, rest = message[:1], message[1:]
        self._cause = first.lower() + rest
        super().__init__(spoken(f"{place}: {self._cause}" if place else message))


class InputWarning(UserWarning):
    """The input can be read in more than one way. The message names the option that settles it."""

    __module__ = "fourfold"


def placed(error: InputError, place: str | None) -> InputError:
    """The same error at this place, unless it names one already."""
    return error if error._place or not place else type(error)(error._cause, place)


def advised(error: InputError, cause: str, advice: str) -> InputError:
    """If the error gives this cause, the same with other advice in place of what follows it."""
    found = re.match(rf"(.*{cause})", error._cause, re.DOTALL)
    return InputError(f"{found[1][:1].upper()}{found[1][1:]} {advice}", error._place) if found else error


def within(error: InputError, whole: str) -> InputError:
    """The same error, in a larger thing than any place that it names."""
    inner = error._place and error._place[:1].lower() + error._place[1:]
    return InputError(error._cause, f"{whole}, {inner}" if inner else whole)
