"""The wheel holds every file that the product reads. `--long` installs it, and a git URL, from nothing."""

import subprocess
import sys
import zipfile
from pathlib import Path
from shutil import which

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[1]
PACKAGES = ("fangjia", "flows", "ingest", "models", "storage")


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def wheel(tmp_path):
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    return next(tmp_path.glob("*.whl"))


def test_the_wheel_holds_migrations_templates_and_names(wheel):
    files = [path for name in PACKAGES for path in (ROOT / name).rglob("*.*") if path.suffix != ".pyc"]
    assert {path.relative_to(ROOT).as_posix() for path in files} <= set(zipfile.ZipFile(wheel).namelist())


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_api_and_the_demo_run_when_installed_elsewhere(wheel, tmp_path, origin, long):
    if not long:
        pytest.skip("installs every dependency, so it needs --long")
    programs = tmp_path / "venv" / "bin"
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    run(programs / "pip", "install", wheel if origin == "wheel" else f"git+{ROOT.as_uri()}", cwd=tmp_path)
    assert "vs_naive" in run(programs / "python", ROOT / "examples/notebook.py", cwd=tmp_path)
    report = run(programs / "fangjia", "demo", cwd=tmp_path).split("Report: ")[1].splitlines()[0]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=which("chromium")).new_page(offline=True)
        page.goto(Path(report).as_uri())
        expect(page.locator("tbody", has_text="成都").first).to_be_visible()
