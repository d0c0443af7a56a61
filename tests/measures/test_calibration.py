"""A quick run of benchmarks/calibration.py."""

import runpy

import numpy as np
import pytest
from support.graphs import ROOT

SCRIPT = runpy.run_path(str(ROOT / "benchmarks" / "calibration.py"))
FAMILIES = SCRIPT["families"]()


@pytest.mark.slow
@pytest.mark.parametrize("name", FAMILIES)
def test_shuffled_labels_give_no_verdict_and_planted_effects_do(name):
    assert_calibrated(FAMILIES[name])


def test_texas(mirror):
    assert_calibrated(SCRIPT["texas"]())


def assert_calibrated(family):
    shares = SCRIPT["null_rates"](family, 40)
    assert max(shares[command] for command in ("stats", "directed", "check")) <= 0.08
    assert min(shares["h_adj"], shares["li_edge"]) >= 0.8
    assert (
        np.min(
            [share for share in SCRIPT["detection_rates"](family, 5).values() if share is not None]
        )
        == 1
    )
