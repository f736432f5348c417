"""One run, as any worker performs it."""

import traceback
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from sim.errors import InputError, RunError, UserCodeError
from sim.plugins.bundle import Bundle, ScenarioBundle

ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
"""The environment of a worker, for the libraries that a run is the first to load."""


class Job(NamedTuple):
    scenario: ScenarioBundle
    controllers: list[tuple[str | None, Bundle]]
    policy: Bundle | None
    transfer: bool
    label: str | None
    version: str


class Failure(NamedTuple):
    message: str
    traceback: str = ""
    """Of an error in a user's code, or of one that the simulator did not expect."""


class JobResult(NamedTuple):
    failure: Failure | None
    warnings: tuple[str, ...] = ()


WORKER_DIED = JobResult(
    Failure("its worker died, and so did a second. The run may need more memory, or crash its process.")
)
NOT_STARTED = JobResult(Failure("its worker had paused."))


def perform(job: Job, folder: Path, wanted: Callable[[], bool], scratch: Path | None = None) -> JobResult:
    """Run into `folder` for as long as that is `wanted`. On another machine, the user's files go to `scratch`."""
    from sim.recording import record_run

    def progress(label: str, done: int, total: int) -> None:
        if not wanted():
            raise KeyboardInterrupt  # so that the result says `interrupted`

    def unpack(bundle: Bundle) -> Any:
        return unpacked.enter_context(bundle.unpacked(scratch and scratch / str(id(bundle))))

    failure = None
    with warnings.catch_warnings(record=True) as caught, threadpool_limits(1), ExitStack() as unpacked:
        try:
            if (installed := version("uav-mec-sim")) != job.version:
                raise RunError(f"the worker has uav-mec-sim {installed}. Install {job.version} there too.")
            controllers = [f"{tier}={unpack(one)}" if tier else unpack(one) for tier, one in job.controllers]
            record_run(
                job.scenario.scenario(unpack),
                controllers,
                policy=job.policy and unpack(job.policy),
                transfer=job.transfer,
                label=job.label,
                out=folder,
                progress=progress,
            )
        except KeyboardInterrupt:
            failure = Failure("it was interrupted.")
        except UserCodeError as error:
            failure = Failure(str(error), error.users_traceback())
        except (InputError, RunError) as error:
            failure = Failure(str(error))
        except Exception as error:
            failure = Failure(f"{type(error).__name__}: {error}", traceback.format_exc())
    return JobResult(failure, tuple(dict.fromkeys(str(warning.message) for warning in caught)))
