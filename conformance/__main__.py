"""`python -m conformance [MODULE]` prints the pass rate, and fails if it is too low."""

import os
import sys
from pathlib import Path

import pytest
import sklearn

from conformance.swap import Swap

LEAST_PASS_RATE = 0.98


def main(module="test_classification"):
    package = Path(sklearn.__file__).parent
    swap = Swap()
    # Our pytest settings do not apply to these tests, and nothing is written beside them.
    settings = ["-c", os.devnull, "--rootdir", str(package), "-p", "no:cacheprovider"]
    tests = package / "metrics" / "tests" / f"{module}.py"
    status = pytest.main([*settings, "-q", "--tb=line", "--disable-warnings", str(tests)], plugins=[swap])
    passed, failed, skipped, unrelated = (
        len(swap.outcomes[outcome]) for outcome in ("passed", "failed", "skipped", "unrelated")
    )
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED) or not passed:
        print(f"{module} did not run against fourfold.metrics.", file=sys.stderr)
        return 2
    rate = passed / (passed + failed)
    print(f"scikit-learn {sklearn.__version__}, {module}: {passed} of {passed + failed} pass ({rate:.1%}).")
    print(f"Not counted: {unrelated} that call none of our functions, and {skipped} skipped.")
    return 0 if rate >= LEAST_PASS_RATE else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
