"""Settings that spare the processor. pytest loads this before any library reads them."""

import gc
import os

from pilah.execution.worker import FOR_PYTORCH

# Each core has a pytest worker already, so a library's further threads would only wait for one.
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
VARIABLES = dict.fromkeys(_THREADS, "1") | FOR_PYTORCH
for name, value in VARIABLES.items():
    os.environ.setdefault(name, value)

# As in the `pilah` command: most objects belong to the libraries, and are never garbage.
gc.set_threshold(100_000)


def pytest_collection_finish():
    gc.freeze()


def pytest_unconfigure():
    gc.freeze()
