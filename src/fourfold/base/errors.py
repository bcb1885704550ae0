"""The one exception that bad input raises."""


class InputError(ValueError):
    """Bad input or usage. The message names the place, the cause and the mend."""

    # Tracebacks and pickles should show the public name.
    __module__ = "fourfold"
