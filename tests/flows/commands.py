"""Runs the installed command as a user does, and looks at what it left."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
from sqlalchemy import URL, text

from flows.settings import home
from storage.database import connect, reading

PROGRAMS = Path(sys.executable).parent


def start(*arguments, program="fangjia", **options):
    command = [PROGRAMS / program, *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, **{"stderr": subprocess.STDOUT} | options
    )


def finish(process, status=0):
    try:
        output, _ = process.communicate(timeout=600)
    finally:
        process.kill()
    assert process.returncode == status, output
    return output


def fangjia(*arguments, status=0, **options):
    return finish(start(*arguments, **options), status)


def query(sql):
    engine = connect(
        os.environ.get("FANGJIA_DATABASE_URL") or URL.create("sqlite", database=str(home() / "fangjia.db"))
    )
    with reading(engine) as connection:
        rows = [tuple(row) for row in connection.execute(text(sql))]
    engine.dispose()
    return rows


def value(sql):
    [(only,)] = query(sql)
    return only


def prefect_query(sql):
    """Look at what the Prefect UI would show."""
    with closing(sqlite3.connect(home() / "prefect" / "prefect.db", timeout=60)) as connection, connection:
        return connection.execute(sql).fetchall()


def use_stand_in(site, monkeypatch, **changes):
    """Point every source at the stand-in, and act as on its day."""
    settings = site.settings(retries=0, **changes)
    monkeypatch.setenv("FANGJIA_COLLECT", json.dumps(settings.model_dump(mode="json")))
    monkeypatch.setenv("FANGJIA_TODAY", site.today.isoformat())


def wait_for(condition, seconds=240, every=0.1):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(every)
    return found


def processes_of_this_home():
    """The processes that were started for this test's home, whoever their parent is now."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and process.environ().get("FANGJIA_HOME") == str(home()):
                found.append(process)
    return found


def crowd_with_namesakes(folder):
    """Fill a folder with a user's own modules, named like ours."""
    (folder / "flows").mkdir(parents=True)
    for name in ("models.py", "storage.py", "flows/__init__.py"):
        (folder / name).write_text("raise SystemExit('the wrong module was imported')")
    return folder
