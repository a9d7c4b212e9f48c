"""A tracer's error is reported by its cause, in the same words on every machine."""

import pytest

from tensorfuzz.workers.messages import cause

NESTED = """In simulate execution:
  File "model.py", line 3, in forward
    InnerError: Call paddle_api error: isin
Origin Exception is:
 Traceback (most recent call last):
  File "math.py", line 9, in isin

ValueError: math domain error"""


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (NESTED, "math domain error"),
        ("Defined at /env/lib/site-packages/keras/ops.py:3", "Defined at keras/ops.py:3"),
        (
            "Exception from src/inference/src/cpp/core.cpp:117:\n"
            "Check 'rank < 6' failed at src/plugins/intel_cpu/src/node.cpp:9:\nThe rank is 7.",
            "The rank is 7.",
        ),
        (
            'Graph execution error:\n\n    File "a.py", line 1, in f\nNo groups.\n\n'
            "Original stack trace for 'Conv':\n  File \"a.py\", line 1, in f\n",
            "No groups.",
        ),
        ("The shapes differ.", "The shapes differ."),
    ],
)
def test_cause(message, expected):
    assert cause(message) == expected
