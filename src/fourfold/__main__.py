"""The `fourfold` command, and `python -m fourfold`."""

import gc
import io
import sys


def _main() -> None:
    # Imports make many objects and no garbage. Searching them costs a tenth of a short run.
    gc.set_threshold(100_000)
    from fourfold.cli.main import run

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    _main()
