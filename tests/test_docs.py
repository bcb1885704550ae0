"""Every command and snippet in the manual runs, and prints what the manual shows."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tools import references

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|sh|console)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
RUNNABLE = [page for page in PAGES if BLOCK.search(page.read_text(encoding="utf-8"))]


def commands_in(language, block):
    """Each command with the output that is shown under it."""
    text = block.replace("\\\n", " ")
    if language == "sh":
        return [(line, None) for line in text.splitlines() if line.startswith("fourfold ")]
    return [part.partition("\n")[::2] for part in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]]


def shows(shown, printed):
    """A line of three dots stands for any number of lines."""
    parts = re.split(r"^\.\.\.\n", shown.rstrip("\n") + "\n", flags=re.MULTILINE)
    return re.fullmatch(r"(?:.*\n)*?".join(map(re.escape, parts)), printed.rstrip("\n") + "\n")


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.name)
def test_the_page_runs(page, fourfold, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(block, page.name, "exec"), namespace)
            continue
        fourfold("--version")  # takes away what snippets printed
        for command, shown in commands_in(language, block):
            words = shlex.split(command, comments=True)[1:]
            done = fourfold(
                *(found for word in words for found in (sorted(Path().glob(word)) if "*" in word else [word]))
            )
            assert done.status == ("FAILED" in (shown or "")), (command, done.err)
            assert shown is None or shows(shown, done.out), (command, done.out)


def test_generated_pages_are_current():
    for path, text in references.pages():
        assert path.read_text(encoding="utf-8") == text, f"run `make docs` to renew {path.name}"


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    linked = {
        index.parent / target for target in re.findall(r"\]\(([^)#]+)", index.read_text(encoding="utf-8"))
    }
    assert set(PAGES) - linked == {ROOT / "README.md", index}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "examples/README.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_every_note_code_is_in_the_manual():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py"))
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    found = set(re.findall(r'Note\(\s*"([a-z-]+)"', source))
    assert len(found) > 20
    assert {code for code in found if f"`{code}`" not in manual} == set()


@pytest.mark.heavy
def test_the_snippets_pass_strict_type_checking_as_a_users_code(tmp_path):
    for page in RUNNABLE:
        blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
        code = "\n".join(block for language, block in blocks if language == "python")
        (tmp_path / f"page_{page.stem.replace('-', '_')}.py").write_text(code, encoding="utf-8")
    (tmp_path / "mistyped.py").write_text("import fourfold as ff\nff.evaluate(postive=1, missing='skip')\n")
    (tmp_path / "mypy.ini").write_text(
        f"[mypy]\nstrict = True\nfollow_imports = silent\nmypy_path = {ROOT / 'src'}\n"
        "[mypy-sklearn.*,scipy.*,pandas.*,pyarrow.*,pyspark.*,ibis.*,torch.*,xgboost.*]\n"
        "ignore_missing_imports = True\nfollow_imports = skip\n"
    )
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "."], cwd=tmp_path, capture_output=True, text=True
    )
    errors = [line for line in checked.stdout.splitlines() if ": error:" in line]
    assert [line.partition(":")[0] for line in errors] == ["mistyped.py"] * 2, checked.stdout + checked.stderr
