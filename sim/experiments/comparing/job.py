"""One run, as any worker performs it."""

import traceback
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from sim.api.running import run
from sim.errors import InputError, RunError, UserCodeError
from sim.experiments.comparing.parcel import Parcel
from sim.scenario import Scenario

ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
"""The environment of a worker, for the libraries that a run is the first to load."""


class Job(NamedTuple):
    scenario: Scenario
    controllers: list[Parcel]
    version: str


class Failure(NamedTuple):
    message: str
    traceback: str = ""
    """Of an error in a user's code, or of one that the simulator did not expect."""


class Ending(NamedTuple):
    failure: Failure | None
    warnings: tuple[str, ...] = ()


class _Unwanted(BaseException):
    """Not an `Exception`, so that the result says `interrupted`."""


def perform(job: Job, folder: Path, wanted: Callable[[], bool], sources: Path | None = None) -> Ending:
    """Run into `folder` for as long as that is `wanted`. On another machine, the user's files go to `sources`."""

    def progress(label: str, done: int, total: int) -> None:
        if not wanted():
            raise _Unwanted

    failure = None
    with warnings.catch_warnings(record=True) as caught, threadpool_limits(1), ExitStack() as parcels:
        try:
            if (installed := version("uav-mec-sim")) != job.version:
                raise RunError(f"the worker has uav-mec-sim {installed}. Install {job.version} there too.")
            controllers = [
                parcels.enter_context(parcel.unpacked(sources and sources / str(place)))
                for place, parcel in enumerate(job.controllers)
            ]
            run(job.scenario, controllers, out=folder, progress=progress)
        except (_Unwanted, KeyboardInterrupt):
            failure = Failure("it was interrupted.")
        except UserCodeError as error:
            failure = Failure(str(error), error.users_traceback())
        except (InputError, RunError) as error:
            failure = Failure(str(error))
        except Exception as error:
            failure = Failure(f"{type(error).__name__}: {error}", traceback.format_exc())
    return Ending(failure, tuple(dict.fromkeys(str(warning.message) for warning in caught)))
