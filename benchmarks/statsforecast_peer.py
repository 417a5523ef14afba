"""Times statsforecast's models on every series of a panel, on all cores.

statsforecast needs pandas 2, so it gets an environment of its own:

    python -m venv peers && peers/bin/pip install statsforecast
    export FANGJIA_PEER_PYTHON=$PWD/peers/bin/python

`time_peer` runs this file there, which is why it imports nothing from the project.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd


def time_peer(prices: np.ndarray, models: Sequence[str], origins: int, step: int) -> float:
    """The seconds to forecast 12 months with intervals from `origins` origins, `step` months apart.

    `prices` is series by month, without gaps, and ends 12 months after the last origin.
    Starting Python and importing are not timed.
    """
    python = os.environ.get("FANGJIA_PEER_PYTHON", sys.executable)
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "prices.npy"), prices)
        # Isolated, so that this folder's modules cannot shadow a library's.
        command = [python, "-I", __file__, str(path), json.dumps([list(models), origins, step])]
        threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | threads)
    if done.returncode:
        raise SystemExit(f"{done.stderr}\nSet FANGJIA_PEER_PYTHON to a Python that has statsforecast.")
    return float(done.stdout)


def _cross_validate(prices: np.ndarray, names: Sequence[str], origins: int, step: int) -> float:
    from statsforecast import StatsForecast, models

    series, month = np.indices(prices.shape).reshape(2, -1)
    frame = pd.DataFrame({"unique_id": series, "ds": month, "y": 100 * np.log(prices).ravel()})
    peer = StatsForecast([getattr(models, name)(season_length=12) for name in names], freq=1, n_jobs=-1)
    started = time.perf_counter()
    peer.cross_validation(df=frame, h=12, n_windows=origins, step_size=step, level=[80, 95])
    return time.perf_counter() - started


if __name__ == "__main__":
    print(_cross_validate(np.load(sys.argv[1]), *json.loads(sys.argv[2])))
