"""What an environment's `render` shows: where the nodes are now. The replay of a run shows far more."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.engine import World


def as_text(world: World) -> str:
    lines = [f"Slot {world.slot} of {world.scenario.name}"]
    for uav, (x_m, y_m, z_m) in enumerate(world.fleet.position_m):
        state = "" if world.fleet.alive[uav] else ", down"
        lines.append(f"UAV {uav} at ({x_m:.1f}, {y_m:.1f}, {z_m:.1f}) m{state}")
    return "\n".join(lines)


def as_image(world: World) -> NDArray[np.uint8]:
    """(480, 480, 3) A map from above."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg  # slow to import
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.8, 4.8), dpi=100, layout="constrained")
    axes = figure.add_subplot(title=f"Slot {world.slot}", xlabel="x (m)", ylabel="y (m)")
    for kind, position_m in world.position_m.items():
        axes.scatter(*position_m.T[:2], marker="^" if kind == "uav" else ".", label=kind)
    axes.set_aspect("equal", "datalim")
    axes.legend(loc="upper right")
    canvas = FigureCanvasAgg(figure)
    pixels, (width, height) = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
    return np.frombuffer(pixels, np.uint8).reshape(height, width, 4)[..., :3].copy()


MODES: dict[str, Callable[[World], Any]] = {"ansi": as_text, "rgb_array": as_image}
