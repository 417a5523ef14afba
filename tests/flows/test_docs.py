"""The manual's offline commands and examples work as printed."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.main import get_command

from fangjia.cli.app import app
from flows.settings import load_settings, setting_names
from flows.steps.forecasting import chosen_models
from models.panel import Panel, Signals
from tests.flows.commands import fangjia

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    lines = [
        line for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("fangjia ")
    ]
    return [shlex.split(re.split(r" [|>] ", line)[0], comments=True)[1:] for line in lines]


def test_the_walk_from_a_spreadsheet_to_a_forecast(tmp_path, command, monkeypatch):
    monkeypatch.chdir(tmp_path)
    prices = 15000 * np.random.default_rng(0).normal(1.002, 0.01, (48, 3)).cumprod(axis=0)
    months = pd.date_range("2020-01-31", periods=48, freq="ME", name="月份")
    pd.DataFrame(prices.round(), months, ["锦江区", "武侯区", "青羊区"]).to_excel("districts.xlsx")
    for arguments in commands(ROOT / "docs/commands.md"):
        printed = (fangjia if arguments[0] == "forecast" else command)(*arguments)
        if arguments[0] == "show":
            assert all(district in printed for district in ("锦江", "武侯", "青羊"))
            for offline in commands(ROOT / "docs/report.md"):
                command(*" ".join(offline).replace("beijing chaoyang", "chengdu wuhou").split())
    assert len(pd.read_excel("forecasts.xlsx", engine="calamine")) == 3 * 12
    assert pd.read_csv("out.csv")["model"].nunique() == 5
    for page in ("README.md", "README.zh.md", "docs/api.md"):
        notebook = {}
        exec(blocks(ROOT / page, "python")[0], notebook)
        assert set(notebook["forecasts"]["district"]) == {"锦江", "武侯", "青羊"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_options_settings_and_links_exist(page, command, home):
    for arguments in commands(page):
        usage = command(arguments[0], "--help")
        assert [word for word in arguments if word.startswith("--") and word not in usage] == []
    home.mkdir(exist_ok=True)
    for block in blocks(page, "toml"):
        (home / "fangjia.toml").write_text(block)
        assert "recommended" in chosen_models(load_settings(), None)
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_command_and_setting_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    names = list(get_command(app).commands)
    assert [name for name in names if f"`{name}" not in (ROOT / "docs/commands.md").read_text()] == []
    settings = [name.removeprefix("collect.") for name in setting_names() if name != "schedule"]
    assert [name for name in settings if f"`{name}`" not in manual] == []


def test_the_example_model_forecasts():
    example = {}
    exec(blocks(ROOT / "docs/architecture.md", "python")[0], example)
    name = np.array(["a"])
    history = Panel(name, name, name, 0, np.exp(0.01 * np.arange(13))[None], Signals.none(13))
    assert example["Drift"]().forecast(history, np.empty((1, 0)), 2).changes[0] == pytest.approx([0.01, 0.02])
