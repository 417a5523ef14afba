"""Times whole commands, as users run them."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

FANGJIA = Path(sys.executable).with_name("fangjia")


@dataclass(frozen=True)
class Cost:
    seconds: float
    # The most that the command and its children held together.
    megabytes: float


def measure(*command: object, home: Path, **environment: str) -> Cost:
    env = os.environ | {"FANGJIA_HOME": str(home)} | environment
    with tempfile.TemporaryFile("w+") as output:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), env=env, stdout=output, stderr=subprocess.STDOUT)
        while True:
            with suppress(psutil.TimeoutExpired):
                status = process.wait(timeout=0.2)
                break
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(True)]))
        seconds = time.perf_counter() - started
        if status:
            output.seek(0)
            raise SystemExit(f"{command} exited {status}:\n{output.read()}")
    return Cost(seconds, peak / 1e6)
