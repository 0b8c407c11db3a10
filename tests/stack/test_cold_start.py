"""The benchmark can start every function. Nothing is timed here."""

from bench.coldstart import certificates, trial
from bench.context import Setup
from template.source import FUNCTIONS


def test_each_function_gets_a_payload_that_makes_it_call_aws(on_lifecycle, tmp_path):
    setup = Setup(on_lifecycle.parent, tmp_path, quick=True)
    trust = certificates.issue(setup.folder())

    first_calls = {name: trial.cold_start(setup, trust, name).first_call for name in FUNCTIONS}

    assert set(first_calls.values()) == {"GetItem", "StartExecution", "CompleteLifecycleAction"}
