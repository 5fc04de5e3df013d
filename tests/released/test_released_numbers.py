import json
from pathlib import Path

import pytest

from released.program import LEARNERS, run

RESULTS = json.loads(Path(__file__).with_name("results.json").read_text())


@pytest.mark.parametrize("name", LEARNERS)
def test_a_program_that_gives_exploration_and_base_rate_gets_the_released_results(name):
    expected, found = dict(RESULTS[name]), run(name)
    # Another CPU may round differently.
    assert found.pop("numbers") == pytest.approx(expected.pop("numbers"), rel=1e-9, abs=1e-12)
    assert found == expected
