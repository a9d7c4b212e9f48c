"""Device-side asserts, and the current device. A CPU raises where a GPU asserts."""

import pytest


def test_an_assert_refuses_a_bad_index_and_the_next_call_is_judged(scenario, device):
    refusal = "Raised" if device == "cpu" else "LostDevice"
    assert scenario("bad_index") == [[refusal, "Passed"], ["Returned", "Passed"]]


def test_an_assert_in_this_process_stops_its_check_and_the_next(scenario, device):
    (name, text), later = scenario("assert_in_process")
    assert name == "Failure"
    if device == "cpu":
        assert ("IndexError" in text, later) == (True, None)
    else:
        assert "device-side assert triggered" in text
        assert "isolate=True" in text
        assert later[0] == "NotChecked"
        assert "unusable before the first call" in later[1]


def test_a_bare_cuda_is_the_current_gpu(scenario, device):
    count, failure = scenario("last_gpu")
    assert failure is None
    if count < 2 and device != "cpu":
        pytest.skip("it passed on the only GPU, and needs two to show more")
