"""Runs every benchmark of speed, or those named: python -m benchmarks.run [NAME ...]"""

import os
import subprocess
import sys

NAMES = [
    *("commands", "api", "monthly", "decade", "recommended", "importing", "har", "nbs", "report"),
    *("grey", "svr", "lstm"),
]


def main() -> None:
    """Each in a process of its own, so that one whose peer or data is missing does not stop the rest."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    failed = []
    for name in sys.argv[1:] or NAMES:
        print(f"\n== {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], env=environment).returncode:
            failed.append(name)
    if failed:
        raise SystemExit(f"Did not run: {', '.join(failed)}")


if __name__ == "__main__":
    main()
