"""`optimal` through the `run` command, on gain traces in the form of DROO's data files."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat, savemat

from tests.controllers.cell.driving import run
from tests.optimum.cells import cell_of, enumerated_bps, faded_gain, hard_cell

CHECKOUT = Path(__file__).parents[3]
DROO = CHECKOUT.parent / "shared" / "reference" / "droo"
needs_droo = pytest.mark.skipif(
    not DROO.is_dir(), reason="DROO's data files are not in ../shared/reference/droo"
)


def ratios_to_listed(file, out, most_slots=None):
    """Each frame's rate over the one that the file lists."""
    listed = loadmat(file)
    slots, count = listed["input_h"][:most_slots].shape
    overrides = [f"channel.gain={{trace='{file}', variable='input_h'}}", f"devices.count={count}"]
    overrides += ["devices.harvest_efficiency=0.7", f"slots={slots}"]
    command = [sys.executable, "-m", "sim", "run", "wpt_thirty", "--controller", "optimal", "--out", out]
    subprocess.run([*command, *(f"--set={override}" for override in overrides)], cwd=CHECKOUT, check=True)
    assert json.loads((out / "summary.json").read_text())["metrics"]["unproven_slots"] == 0
    return pd.read_parquet(out / "slots").rate_bps.to_numpy() / listed["output_obj"].ravel()[:slots]


def test_matches_every_frame_of_an_enumerated_file(tmp_path):
    gains = faded_gain(np.random.default_rng(0), 1000).reshape(200, 5)
    rates = [enumerated_bps(cell_of(gain, efficiency=0.7)) for gain in gains]
    savemat(tmp_path / "data.mat", {"input_h": gains, "output_obj": rates})
    np.testing.assert_allclose(ratios_to_listed(tmp_path / "data.mat", tmp_path / "run"), 1, rtol=1e-9)


@needs_droo
def test_matches_every_frame_of_droos_five_devices(tmp_path):
    np.testing.assert_allclose(ratios_to_listed(DROO / "data_5.mat", tmp_path), 1, rtol=1e-9)


@needs_droo
def test_is_never_below_droos_ten_devices(tmp_path):
    ratios = ratios_to_listed(DROO / "data_10.mat", tmp_path, most_slots=5000)
    assert ratios.min() >= 1 - 2e-6
    assert np.flatnonzero(ratios > 1 + 2e-6)[0] == 1300  # the first frame whose listed modes are not the best


def test_the_summary_says_where_the_node_budget_ended_the_search(tmp_path):
    hard = hard_cell(30)
    np.save(tmp_path / "gains.npy", [hard.gain, faded_gain(np.random.default_rng(0), 30), hard.gain])
    overrides = [
        f"channel.gain={{trace='{tmp_path / 'gains.npy'}'}}",
        f"devices.weight={hard.weight.tolist()}",
    ]
    metrics = run(tmp_path / "run", "optimal", "slots=3", "warmup_fraction=0", *overrides).metrics
    assert metrics["unproven_slots"] == 2 and 0 < metrics["proven_gap"] < 0.2
