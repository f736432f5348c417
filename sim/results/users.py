"""The users' metrics."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from sim.arrays import Tables
from sim.engine import SlotRecord
from sim.results.metrics import Histogram, Meter, Metric, Values, amount, percent
from sim.scenario import Scenario

TASKS = "Users' tasks"


class UsersMeter(Meter):
    declared: ClassVar = {
        "cost_s": Metric(
            "Cost",
            "The mean cost of a user's task: its latency, and its energy and lateness at the prices of `users.cost`",
            "s", 1, "lower", TASKS, beside=("late_share",), role="objective",
        ),
        "cost_gap": Metric(
            "Cost above the optimum, at most",
            "The sum of the costs over the sum of their proven bounds, less 1, for the flight as it was flown. It is "
            "known where nothing waits, and leaves out the slots in which a failure lost a task",
            "%", 100, "lower", TASKS, role="gap",
        ),
        "task_latency_s": Metric(
            "Task latency",
            "The mean time from a task's arrival to its end. One that is lost or dropped counts with at least its "
            "deadline",
            "s", 1, "lower", TASKS, beside=("late_share",),
        ),
        "task_latency_p99_s": Metric(
            "Task latency, p99", "Its 99th percentile over tasks, to 0.5 %", "s", 1, "lower", TASKS
        ),
        "late_share": Metric(
            "Late tasks", "The share of tasks that ended past their deadline, or never", "%", 100, "lower", TASKS,
            maximum=1,
        ),
        "tasks_lost_share": Metric(
            "Lost tasks", "The share of tasks that were lost or dropped", "%", 100, "lower", TASKS, maximum=1
        ),
        "user_energy_j": Metric(
            "User's energy", "The mean of what a user spends on a task, for computing and sending", "J/task", 1,
            "lower", TASKS, beside=("late_share",),
        ),
        "offloaded_share": Metric("Offloaded", "The share of the tasks' bits that was sent to a server", "%", 100),
        "tasks": Metric("Tasks", "The number of users' tasks"),
    }  # fmt: skip

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._latencies_s = Histogram()

    def add(self, tables: Tables, records: Sequence[SlotRecord]) -> None:
        slots, tasks = self.measured(tables["slots"]), self.measured(tables["tasks"])
        self.count(tasks=slots["tasks"], lost=slots["tasks_lost"], spent_j=slots["energy_serving_j"])
        self.count(**{name: tasks[name] for name in ("cost_s", "latency_s", "late", "user_j", "bits")})
        self.count(offloaded_bits=tasks["offloaded"] * tasks["bits"])
        self._latencies_s.add(tasks["latency_s"])
        if "cost_bound_s" in slots:
            bounded = slots["tasks"] * ~np.isnan(slots["cost_bound_s"])
            self.count(bounded_s=bounded * slots["cost_s"], bound_s=bounded * slots["cost_bound_s"])

    def values(self) -> Values:
        over_bound = self.ratio("bounded_s", "bound_s")
        return {
            "cost_s": self.ratio("cost_s", "tasks"),
            "cost_gap": None if over_bound is None else over_bound - 1,
            "task_latency_s": self.ratio("latency_s", "tasks"),
            "task_latency_p99_s": self._latencies_s.quantile(0.99),
            "late_share": self.ratio("late", "tasks"),
            "tasks_lost_share": self.ratio("lost", "tasks"),
            "user_energy_j": self.ratio("user_j", "tasks"),
            "offloaded_share": self.ratio("offloaded_bits", "bits"),
            "tasks": int(self.total["tasks"]),
        }

    def settings(self) -> dict[str, Any]:
        return {"queueing": self.scenario.queueing}

    def describe(self, values: Values) -> dict[str, str]:
        if not values["tasks"]:
            return {"Users' tasks": "none"}
        gap = ""
        if values["cost_gap"] is not None:
            gap = f", at most {percent(values['cost_gap'], 2)} above the optimum"
        mean, p99 = (amount(values[name], "s") for name in ("task_latency_s", "task_latency_p99_s"))
        shares = (percent(values[name]) for name in ("offloaded_share", "late_share", "tasks_lost_share"))
        return {
            "Users' tasks": "{:,}; {} offloaded, {} late, {} lost".format(values["tasks"], *shares),
            "Cost": f"{amount(values['cost_s'], 's')} per task{gap}",
            "Task latency": f"{mean}, 99th percentile {p99}",
            "User's energy": f"{amount(values['user_energy_j'], 'J')} per task",
        }
