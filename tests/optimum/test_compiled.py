import signal

import pytest

from sim.optimum.candidates import best_prefix
from sim.scenario import load
from tests.worlds import first_cells


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs timer signals")
def test_ctrl_c_stays_an_interrupt_wherever_it_meets_a_solver():
    (cell,) = first_cells(load("wpt_thirty"))
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for _ in range(100):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 0.001)
                for _ in range(10**5):
                    best_prefix(cell, cell.gain)
    finally:
        signal.signal(signal.SIGALRM, before)
