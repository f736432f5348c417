import numpy as np
import pytest
from hypothesis import given
from scipy.optimize import minimize_scalar

from sim.optimum.relaxed import best_partial_shares
from sim.optimum.shares import best_time_shares
from sim.physics.cell import weighted_rate_bps
from tests.optimum.cells import any_cells, cell_of, cvxpy_bps, enumerated_bps, faded_gain, rate_bps


def weighted_cell(rng, count):
    return cell_of(faded_gain(rng, count), rng.uniform(0.2, 3, count))


@pytest.mark.parametrize("count", [1, 2, 5, 12, 30])
def test_time_shares_agree_with_cvxpy(count):
    rng = np.random.default_rng(count)
    cell = weighted_cell(rng, count)
    for offloaded in (np.ones(count), rng.random(count).round(), rng.random(count)):
        assert rate_bps(cell, offloaded) == pytest.approx(cvxpy_bps(cell, offloaded), rel=1e-6)


@pytest.mark.parametrize("gain", 10.0 ** np.arange(-12, -1))
def test_a_lone_uploader_gets_the_best_airtime_at_any_gain(gain):
    cell, one = cell_of([gain]), np.ones(1)

    def loss(log_airtime):
        return -np.log(weighted_rate_bps(cell, one, 1 - np.exp(log_airtime), np.exp([log_airtime])))

    found = minimize_scalar(loss, bounds=(-30, -1e-6), options={"xatol": 1e-10})
    assert rate_bps(cell, one) == pytest.approx(np.exp(-found.fun), rel=1e-9)


def test_a_cell_without_uploaders_harvests_for_the_whole_slot():
    cell = cell_of([1e-6, 8e-6], [1, 2])
    wpt_share, airtime_share, rate = best_time_shares(cell, np.zeros(2))
    assert wpt_share == 1 and not airtime_share.any()
    assert rate == pytest.approx((0.51 * 3 * 1e-6 / 1e-26) ** (1 / 3) / 100 * (1 + 2 * 2))


@given(any_cells())
def test_time_shares_fit_the_slot_and_no_shift_of_time_gains(cell):
    rng = np.random.default_rng(0)
    offloaded = rng.choice([0, 0.3, 1], len(cell.weight))
    wpt_share, airtime_share, rate = best_time_shares(cell, offloaded)
    shares = np.append(airtime_share, wpt_share)
    assert (shares >= 0).all() and 1 - 1e-12 <= shares.sum() <= 1
    assert weighted_rate_bps(cell, offloaded, wpt_share, airtime_share) == pytest.approx(rate, rel=1e-9)
    shifted = shares * np.exp(rng.normal(0, 0.02, (50, len(shares))))
    shifted /= shifted.sum(1, keepdims=True)
    assert weighted_rate_bps(cell, offloaded, shifted[:, -1:], shifted[:, :-1]).max() <= rate * (1 + 1e-9)


@pytest.mark.parametrize("count", [1, 2, 5, 12, 30])
def test_partial_shares_agree_with_cvxpy(count):
    cell = weighted_cell(np.random.default_rng(count), count)
    assert rate_bps(cell, best_partial_shares(cell)) == pytest.approx(cvxpy_bps(cell), rel=1e-6)


@given(any_cells(most=8))
def test_partial_shares_are_never_below_the_best_modes(cell):
    shares = best_partial_shares(cell)
    assert ((shares >= 0) & (shares <= 1)).all()
    assert rate_bps(cell, shares) >= enumerated_bps(cell) * (1 - 1e-9)


def test_shares_of_the_wrong_length_are_refused():
    with pytest.raises(ValueError, match="each of 2 devices"):
        best_time_shares(cell_of([1e-6, 1e-6]), np.ones(3))
