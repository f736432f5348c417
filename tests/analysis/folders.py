"""Result folders written by hand from `docs/results.md`, so that every number in them is known."""

import json

import numpy as np
import pandas as pd
import tomli_w

LIMIT_S = 1.0
HOSTILE = r"=1+1 <script>alert(1)</script> $\frac{a$ [bold]*b*|c_d & 5% #{~^}"


def define(title, unit, group, scale=1, better="lower", **more):
    return {"title": title, "unit": unit, "scale": scale, "better": better, "group": group, **more}


DEFINITIONS = {
    "energy_weighted_j": define(
        "Weighted energy", "J/slot", "Energy", beside=["violation_rate"], role="objective"
    ),
    "energy_total_j": define("Energy spent", "J/slot", "Energy", beside=["violation_rate"]),
    "violation_rate": define("Violations", "% of slots", "Energy", 100, maximum=1, role="misses"),
    "latency_s": define("Latency", "s", "Latency", beside=["lost_share"], caveat="Of completed bits."),
    "lost_share": define("Lost bits", "%", "Latency", 100, maximum=1),
    "link_energy_share": define("Energy on links", "%", None, 100, None),
    "completed_bps": define("Completed", "Mbit/s", "Work", 1e-6, "higher"),
    "uav_down_s": define("Down", "s", "Work"),
}


def write_table(folder, frame, part_slots=None):
    folder.mkdir(parents=True, exist_ok=True)
    parts = frame.groupby(frame["slot"] // part_slots) if part_slots else [(0, frame)]
    for index, part in parts:
        part.to_parquet(folder / f"part-{index:05}.parquet", index=False)


def write_swarm(
    folder,
    label="urm",
    *,
    seed=1,
    energy=(10.0, 20.0, 30.0, 40.0),
    latency=0.5,
    status="complete",
    planned=None,
    warmup=0,
    settings=None,
    scenario="pair",
    part_slots=None,
    task_bits=4e6,
    wpt_j=None,
    metrics=None,
):
    """UAV 0 sends 1 of its 4 Mbit to UAV 1, which has no task. Together they spend twice `energy`."""
    energy = np.asarray(energy, dtype=float)
    slot = np.arange(len(energy))
    latency = np.broadcast_to(latency, energy.shape)
    start_s = np.repeat(10.0 * slot, 2)

    def each(first, second):
        return np.column_stack(np.broadcast_arrays(first, second, slot)[:2]).ravel()

    tables = {
        "slots": {
            **{"slot": slot, "task_bits": task_bits, "lost_bits": 0.0, "latency_s": latency},
            **{"energy_weighted_j": energy, "energy_total_j": 2 * energy, "violated": latency > LIMIT_S},
        },
        "uavs": {
            **{"slot": each(slot, slot), "uav": each(0, 1), "load_bits": each(3e6, 1e6), "backlog_bits": 0.0},
            **{"compute_j": each(1.25 * energy, 0.5 * energy), "link_j": each(0.25 * energy, 0.0)},
        },
        "pieces": {
            **{"slot": each(slot, slot), "source": 0, "target": each(0, 1), "bits": each(3e6, 1e6)},
            **{"created_s": start_s, "sent_s": start_s, "arrived_s": start_s + each(0, 0.1)},
            **{"started_s": start_s + each(0, 0.25), "finished_s": start_s + each(0.6, 0.45)},
            **{"lost_s": np.nan, "outcome": "done"},
        },
        "positions": {"slot": 0, "kind": "uav", "node": [0, 1], "x_m": [0.0, 100.0], "y_m": 0.0, "z_m": 50.0},
        "edges": {"slot": 0, "source": [0, 1], "target": [1, 0], "up": True},
    }
    if wpt_j is not None:
        tables["slots"]["energy_wpt_j"] = wpt_j
    for name, columns in tables.items():
        write_table(folder / name, pd.DataFrame(columns), part_slots)
    measured = pd.DataFrame(tables["slots"])[warmup:].mean()
    found = dict(measured.filter(regex="^energy|latency_s"))
    found |= {"violation_rate": measured["violated"], "lost_share": 0.0}
    found["completed_bps"] = measured["task_bits"] / 10
    found["joules_per_bit"] = (measured["energy_total_j"] + (wpt_j or 0)) / (measured["task_bits"] or np.nan)
    record = {
        **{"format": 2, "status": status, "scenario": scenario, "seed": seed, "queueing": "fifo"},
        **{"slots": planned or len(slot), "slot_s": 10.0, "warmup_slots": warmup, "latency_limit_s": LIMIT_S},
        **{"controllers": {"swarm": label}, "label": label},
        "metrics": found | (metrics or {}),
        "definitions": DEFINITIONS,
        "timing": {"swarm_decision_median_s": 0.002},
    }
    (folder / "summary.json").write_text(json.dumps(record), encoding="utf-8")
    (folder / "scenario.toml").write_text(tomli_w.dumps({"seed": seed, **(settings or {})}), encoding="utf-8")
    return folder


def write_plan(folder, runs):
    """A comparison's plan, from (run, controller, seed, values)."""
    planned = [dict(zip(("run", "controller", "seed", "values"), run, strict=True)) for run in runs]
    plan = {"format": 1, "scenario": "pair", "varied": list(planned[0]["values"]), "runs": planned}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "comparison.json").write_text(json.dumps(plan), encoding="utf-8")


def edit_summary(folder, **changes):
    path = folder / "summary.json"
    path.write_text(json.dumps(json.loads(path.read_text(encoding="utf-8")) | changes), encoding="utf-8")
