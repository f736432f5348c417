"""`uav-mec-sim` and `python -m sim`: argument parsing, printing and exit statuses."""

import gc
import os
import signal
import sys
import warnings

from sim.analysis import AnalysisError
from sim.analysis import cli as analysis_cli
from sim.cli.commands import app
from sim.errors import InputError, RunError, UserCodeError

app.add_typer(analysis_cli.app)


def main() -> None:
    """Exit with 0 when done, 2 on bad input, 1 for a failed run and 130 when interrupted."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):  # the matrices are too small to gain from more
        os.environ.setdefault(name, "1")
    gc.set_threshold(100_000)  # imports make many lasting objects, and each collection would walk them all
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    sys.path.append("")  # the current folder, for `module:Class`, as under `python -m`
    try:
        app()
    except (InputError, AnalysisError, RunError) as error:
        if isinstance(error, UserCodeError):
            print(error.users_traceback(), end="", file=sys.stderr)
        print(error, file=sys.stderr)
        sys.exit(1 if isinstance(error, RunError) else 2)
    except OSError as error:  # a folder that cannot be read or written
        print(f"{error.filename}: {error.strerror}." if error.filename else error, file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        sys.exit(
            "The machine ran out of memory. Use fewer nodes, or a load under which the queues stay short."
        )
    finally:
        gc.freeze()  # spares the collection at exit
