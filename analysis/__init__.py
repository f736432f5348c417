"""The short name of `sim.analysis`, for scripts and notebooks.

The code itself lies inside `sim`, so that a user's own `analysis.py` hides only this name.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sim.analysis import *  # noqa: F403
else:
    from sim.analysis import AnalysisError, __all__, __getattr__  # noqa: F401
