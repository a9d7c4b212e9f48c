"""The manual's examples run as printed, and its generated pages are current."""

import re
import runpy
import shlex

import pytest

from tests.support import ROOT, cli

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
SEEDED = "--hypothesis-seed=0"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def write_examples(page, folder):
    for code in blocks(page, "python"):
        if name := re.match(r"# (\w+\.py)\n", code):
            (folder / name[1]).write_text(code)


def command(page, start):
    line = re.search(rf"^    (tensorfuzz {start}.*)$", (ROOT / page).read_text(), re.MULTILINE)
    return shlex.split(line[1])[1:]


def assert_shows(result, page):
    """The failure in the manual, but for numbers that depend on the seed."""
    words = re.sub(r"-?\d[\w.+-]*", "*", blocks(page, "text")[0]).replace("[", "[[]")
    result.stdout.fnmatch_lines([f"*{line.strip()}*" for line in words.splitlines()])


@pytest.mark.needs("torch")
def test_the_readme_finds_its_bug(pytester):
    write_examples("README.md", pytester.path)
    result = pytester.runpytest_subprocess(SEEDED)
    result.assert_outcomes(failed=1)
    assert_shows(result, "README.md")


@pytest.mark.needs("torch")
def test_the_tutorial_goes_from_a_bug_to_a_regression_test(pytester):
    page, kernel = "docs/tutorial.md", pytester.path / "rms_norm.py"
    write_examples(page, pytester.path)
    assert_shows(pytester.runpytest_subprocess(SEEDED), page)
    buggy, (old, new) = kernel.read_text(), blocks(page, "diff")[0].splitlines()
    kernel.write_text(buggy.replace(old[1:], new[1:]))
    fixed = pytester.runpytest_subprocess(SEEDED)
    fixed.assert_outcomes(passed=1)
    fixed.stdout.fnmatch_lines(["*now passes*"])
    (entry,) = (pytester.path / "findings").glob("*.json")
    mark = [entry.stem if word == "ID" else word for word in command(page, "corpus mark")]
    assert cli(*mark, cwd=pytester.path).returncode == 0
    kernel.write_text(buggy)
    again = pytester.runpytest_subprocess()
    again.stdout.fnmatch_lines(["*was marked fixed*", "1 check: 1 cases judged*"])


@pytest.mark.needs("torch")
def test_the_reference_pages(pytester):
    for page in ("check", "compare", "pytest", "strategies"):
        write_examples(f"docs/{page}.md", pytester.path)
    result = pytester.runpytest_subprocess(SEEDED, "--hypothesis-profile=tensorfuzz-dev")
    assert result.ret == 0
    assert result.parseoutcomes()["passed"] >= 6
    ran = cli(
        *command("docs/check.md", "run --load"), "--seed=0", "--target=numpy", cwd=pytester.path
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr


def test_a_third_party_backend(tmp_path):
    write_examples("docs/extending.md", tmp_path)
    (info := tmp_path / "masked-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: masked\nVersion: 1\n")
    entry_point = blocks("docs/extending.md", "toml")[0].replace("project.entry-points.", "")
    (info / "entry_points.txt").write_text(entry_point.replace('"', ""))
    run = command("docs/extending.md", "run --target masked")
    result = cli(*run, "--seed=0", cwd=tmp_path, env={"PYTHONPATH": str(tmp_path)})
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"masked:eager@cpu .* cases judged in 2 ops", result.stdout)


def test_generated_pages_are_current():
    for name, page in runpy.run_path(str(ROOT / "docs/generate.py"))["PAGES"].items():
        current = (ROOT / "docs" / name).read_text(encoding="utf-8") == "\n".join(page())
        assert current, "run: python docs/generate.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!http)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
