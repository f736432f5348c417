import cvxpy as cp
import numpy as np
import pytest

from sim.optimum.relaxed import best_partial_shares
from tests.controllers.cell.driving import attached, run
from tests.optimum.cells import cell_of, faded_gain, rate_bps

CELLS = [cell_of(faded_gain(np.random.default_rng(seed), 12)) for seed in range(15)]


def test_lc_never_uploads_and_co_always_does():
    assert not attached("lc", 12).decide(CELLS[0]).any() and attached("co", 12).decide(CELLS[0]).all()


def test_greedy_uploads_the_devices_with_the_most_weight_times_gain():
    for cell in CELLS:
        by_score = attached("greedy", 12).decide(cell)[np.argsort(cell.weight * cell.gain)]
        assert by_score[-1] == 1 and (np.diff(by_score) >= 0).all()


def test_cd_ends_where_no_single_flip_gains():
    for cell in CELLS:
        modes = attached("cd", 12).decide(cell)
        assert max(rate_bps(cell, flipped) for flipped in abs(modes - np.eye(12))) < rate_bps(cell, modes)


def test_lra_rounds_cvxpys_relaxation_at_a_half():
    lra = attached("lra", 12)
    for cell in CELLS:
        np.testing.assert_array_equal(lra.decide(cell), best_partial_shares(cell) > 0.5)
    assert lra.notes() == {"solver_failures": 0}


def test_lra_counts_a_failure_of_cvxpy_and_still_decides(monkeypatch):
    def give_up(*_, **__):
        raise cp.SolverError

    lra = attached("lra", 12)
    expected = lra.decide(CELLS[0])
    monkeypatch.setattr(cp.Problem, "solve", give_up)
    np.testing.assert_array_equal(lra.decide(CELLS[0]), expected)
    assert [lra.notes(), lra.notes()] == [{"solver_failures": 1}, {"solver_failures": 0}]


def test_the_controllers_rank_as_their_methods_imply(tmp_path):
    ratio = {
        name: run(tmp_path / name, name, "slots=100", "warmup_fraction=0").metrics["rate_ratio"]
        for name in ("lc", "co", "lra", "greedy", "optimal", "partial")
    }
    assert list(ratio) == sorted(ratio, key=ratio.get)
    assert ratio["optimal"] == pytest.approx(1, rel=1e-9) and ratio["greedy"] > 0.999
