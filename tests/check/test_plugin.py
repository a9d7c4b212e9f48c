import json
import subprocess
import sys
import xml.etree.ElementTree as ET

import pytest

CHECKS = """
    import hashlib, pathlib, unittest
    import tensorfuzz

    def double(x):
        return 2 * x

    def test_right():
        digest = hashlib.sha256()
        def watched(x):
            digest.update(x.tobytes())
            return 2 * x
        tensorfuzz.check(watched, double, "(d)->(d)")
        with open("digests", "a") as file:
            print(digest.hexdigest(), file=file)

    class Suite(unittest.TestCase):
        def test_wrong(self):
            tensorfuzz.check(double, double, "(d)->(d)")
            tensorfuzz.check(lambda x: 2 * abs(x), double, "(d)->(d)", max_abs=9)
"""
QUICK = "--hypothesis-profile=tensorfuzz-dev"


def test_xdist_junit_unittest_and_the_summary(pytester):
    pytester.makepyfile(test_mine=CHECKS)
    result = pytester.runpytest_subprocess(
        QUICK, "-n2", "--junitxml=out.xml", "--hypothesis-seed=1"
    )
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(
        ["*= tensorfuzz =*", "3 checks: * cases judged in float32*inconclusive*"]
    )
    (failure,) = ET.parse(pytester.path / "out.xml").iter("failure")
    assert "WRONG value  test_mine.py::Suite::test_wrong#2" in failure.get("message")
    assert "pytest test_mine.py::Suite::test_wrong " in failure.get("message")


def test_pdb_stops_in_the_test(pytester):
    pytester.makepyfile(test_mine=CHECKS)
    command = [sys.executable, "-m", "pytest", QUICK, "--pdb", "-k", "wrong", "--hypothesis-seed=1"]
    result = pytester.run(*command, stdin=b"p self\ncontinue\n")
    result.stdout.fnmatch_lines(["*Suite testMethod=test_wrong*", "*1 failed, 1 deselected*"])


@pytest.mark.parametrize(
    ("flags", "repeats"),
    [
        (["--hypothesis-profile=tensorfuzz-ci"], True),
        (["--hypothesis-profile=short-night"], False),
        (["--hypothesis-profile=short-night", "--hypothesis-seed=7"], True),
    ],
)
@pytest.mark.sampled(3)
def test_which_profiles_repeat_themselves_in_ci(pytester, monkeypatch, flags, repeats):
    monkeypatch.setenv("CI", "true")
    pytester.makepyfile(test_mine=CHECKS)
    pytester.makeconftest("""
        from hypothesis import settings
        nightly = settings.get_profile("tensorfuzz-nightly")
        settings.register_profile("short-night", nightly, max_examples=9)
    """)
    for _ in range(2):
        pytester.runpytest_subprocess("-k", "right", *flags).assert_outcomes(passed=1)
    first, second = (pytester.path / "digests").read_text().split()
    assert (first == second) == repeats


def test_the_users_profiles_stay_theirs(pytester):
    pytester.makeconftest("""
        from hypothesis import settings
        settings.register_profile("tensorfuzz-ci", max_examples=3)
    """)
    pytester.makepyfile("""
        from hypothesis import settings
        def test_profiles():
            assert settings().max_examples == 3
            assert settings.get_profile("default").max_examples == 100
    """)
    pytester.runpytest_subprocess("--hypothesis-profile=tensorfuzz-ci").assert_outcomes(passed=1)


def test_the_plugin_imports_nothing_heavy():
    code = "import sys, tensorfuzz.testing.plugin; print(*sorted(sys.modules))"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True
    ).stdout.split()
    assert "tensorfuzz.testing.plugin" in loaded
    assert not {"numpy", "hypothesis", "scipy"} & set(loaded)


@pytest.mark.needs("numpy")
def test_catalogue_and_corpus_tests(pytester):
    op = """
        import os, numpy as np, tensorfuzz

        @tensorfuzz.op(np.negative, "(d)->(d)", target="numpy", max_abs=9)
        def my_negative(x):
            return -x if "FIXED" in os.environ else x
    """
    pytester.makepyfile(
        my_ops=op,
        test_ops="""
        from tensorfuzz.testing import catalogue_tests
        test_ops = catalogue_tests("numpy", ops=["my_negative", "sign"], dtypes="float32")
        """,
        test_saved="""
        from tensorfuzz.testing import corpus_tests
        test_saved = corpus_tests()
        """,
    )
    pytester.makepyprojecttoml('[tool.tensorfuzz]\nload = "my_ops.py"')
    fuzzed = pytester.runpytest_subprocess("test_ops.py", QUICK, "--hypothesis-seed=1")
    fuzzed.assert_outcomes(passed=1, failed=1)
    (path,) = (pytester.path / ".tensorfuzz/corpus").glob("my_negative-*.json")
    pytester.runpytest_subprocess("test_saved.py").assert_outcomes(failed=1)
    path.write_text(
        json.dumps(json.loads(path.read_text()) | {"status": "known", "reason": "later"})
    )
    pytester.runpytest_subprocess("test_saved.py").assert_outcomes(xfailed=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FIXED", "1")
        fixed = pytester.runpytest_subprocess("test_saved.py")
    fixed.assert_outcomes(xpassed=1)
    fixed.stdout.fnmatch_lines(["*now passes*mark it fixed*"])
