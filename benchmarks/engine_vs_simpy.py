"""The engine against the usual SimPy idiom: a process for each piece, and a `Resource` for each link and CPU.

Both run `eight_uav` under URM with FIFO queues. The engine's time is that of a whole `run`, which also checks
each decision, measures every slot and writes the tables; the plain model only keeps each piece's end.
"""

import argparse
import warnings
from tempfile import TemporaryDirectory

import numpy as np
import simpy

from benchmarks.timing import interleaved
from sim import api
from sim.scenario import Scenario, load
from sim.simulation import Simulation


def plain_simpy(scenario: Scenario) -> tuple[int, float]:
    """The number of pieces, and the mean of the slots' latencies."""
    swarm, env = Simulation(scenario).observations["swarm"][0], simpy.Environment()
    assert swarm
    tasks = scenario.tasks.draw(scenario.rng("tasks"), np.arange(scenario.slots))
    neighbours = [np.flatnonzero(row).tolist() for row in swarm.in_range]
    cpu_speed, link_pace = swarm.cpu_bits_per_s.tolist(), swarm.link_s_per_bit.tolist()
    cpus = [simpy.Resource(env) for _ in neighbours]
    links = [{target: simpy.Resource(env) for target in row} for row in neighbours]
    ended = []

    def piece(slot, source, target, bits):
        created_s = env.now
        if source != target:
            with links[source][target].request() as turn:
                yield turn
                yield env.timeout(bits * link_pace[source][target])
        with cpus[target].request() as turn:
            yield turn
            yield env.timeout(bits / cpu_speed[target])
        ended.append((slot, bits * (env.now - created_s)))

    def slots():
        for slot, task_bits in enumerate(tasks.tolist()):
            for source, row in enumerate(neighbours):
                for target in row:
                    env.process(piece(slot, source, target, task_bits[source] / len(row)))
            yield env.timeout(scenario.slot_s)

    env.process(slots())
    env.run()
    slot, delay = np.array(ended).T
    return len(ended), float((np.bincount(slot.astype(int), delay) / tasks.sum(axis=1)).mean())


def engine(scenario: Scenario) -> float:
    with TemporaryDirectory() as folder:
        return api.run(scenario, "urm", out=folder).metrics["latency_s"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slots", type=int, default=20_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    scenario = load("eight_uav", ["queueing=fifo", "bounds=false", f"slots={options.slots}"])
    warnings.filterwarnings("ignore", "The latency limit")  # the paper's limit is for a world without queues
    engine(load(scenario, ["slots=10"]))  # imports
    found = {}
    seconds = interleaved(
        {
            "engine": lambda: found.update(engine=engine(scenario)),
            "plain SimPy": lambda: found.update(plain=plain_simpy(scenario)),
        },
        options.rounds,
    )
    pieces, latency_s = found["plain"]
    np.testing.assert_allclose(found["engine"], latency_s, rtol=1e-9)
    for name, cpu_s in seconds.items():
        print(f"{name:12} {pieces / cpu_s:9,.0f} pieces per CPU second")
    print(
        f"ratio        {seconds['plain SimPy'] / seconds['engine']:9.2f}, at the same latency of {latency_s:.6f} s"
    )


if __name__ == "__main__":
    main()
