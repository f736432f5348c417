import signal

import pytest

from sim.engine import World
from sim.optimum.candidates import best_prefix
from sim.scenario import load


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs timer signals")
def test_ctrl_c_stays_an_interrupt_wherever_it_meets_a_solver():
    (cell,) = World(load("wpt_thirty")).cells_seen
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for _ in range(100):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 0.001)
                for _ in range(10**5):
                    best_prefix(cell, cell.gain)
    finally:
        signal.signal(signal.SIGALRM, before)
