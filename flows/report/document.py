"""What the report and the study pages share: templates, style, labels and Plotly, all in one HTML file."""

import tomllib
from importlib.metadata import distribution
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

ASSETS = Path(__file__).with_name("assets")


def templates(*folders: Path) -> Environment:
    """The templates of some folders, which may extend `base.html` and call `plotly_script()`."""
    loader = FileSystemLoader([*folders, ASSETS / "templates"])
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.globals |= {"asset": _asset, "plotly_script": _plotly_script}
    return environment


def labels(language: str, *files: Path) -> dict[str, str]:
    """The report's words in one language, and those of any other files of `key = { en = …, zh = … }`."""
    return {
        key: label[language]
        for file in (*sorted(ASSETS.glob("labels/*.toml")), *files)
        for key, label in tomllib.loads(file.read_text("utf-8")).items()
    }


def _asset(name: str) -> str:
    return (ASSETS / name).read_text("utf-8")


def _plotly_script() -> str:
    """Found without importing Plotly, which is slow to load."""
    script = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    return Path(str(script)).read_text("utf-8")
