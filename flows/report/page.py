"""Writes the report: one HTML file that holds its data, styles and scripts."""

import tomllib
from importlib.metadata import distribution
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from sqlalchemy import Engine, text

from flows.report.queries import NEWEST_RUN, stored_series
from flows.report.series import describe_series
from flows.settings import Settings, home
from flows.steps.output import whole_file
from ingest.errors import InputError
from storage.database import reading

ASSETS = Path(__file__).with_name("assets")


def write_report(engine: Engine, settings: Settings, output: Path | None = None) -> Path:
    if output and output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so its name must end in .html, which {output} does not.")
    with reading(engine) as connection:
        run = connection.execute(text(NEWEST_RUN)).first()
        if run is None:
            raise InputError(
                "There are no forecasts to report. Run `fangjia run` or `fangjia forecast` first."
            )
        day = run.started_at[:10]
        output = output or home() / "reports" / f"{day}-run-{run.id}.html"
        page = _template().stream(
            run=run,
            day=day,
            language=settings.language,
            labels=labels(settings.language),
            series=(describe_series(*stored) for stored in stored_series(connection)),
            plotly=_plotly_script(),
        )
        with whole_file(output, engine) as draft:
            page.dump(str(draft), encoding="utf-8")
    return output


def labels(language: str) -> dict[str, str]:
    both = tomllib.loads((ASSETS / "labels.toml").read_text("utf-8"))
    return {key: label[language] for key, label in both.items()}


def _template() -> Template:
    templates = Environment(loader=FileSystemLoader(ASSETS), autoescape=True, undefined=StrictUndefined)
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    templates.globals["asset"] = lambda name: (ASSETS / name).read_text("utf-8")
    return templates.get_template("page.html")


def _plotly_script() -> str:
    """Found without importing Plotly, which is slow to load."""
    script = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    return Path(str(script)).read_text("utf-8")
