"""The file of --labels-from."""

import pytest


@pytest.mark.parametrize("text", ["", "\ufeff\r\n \n"])
def test_an_empty_list_of_classes_is_refused_and_not_ignored(text, fourfold, write):
    done = fourfold("report", write("actual,predicted\na,a\nb,c\n"), "--labels-from", write(text, "a.txt"))
    assert done.status == 2
    assert "is empty" in " ".join(done.err.split())
