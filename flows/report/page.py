"""Writes the report: one HTML file that holds its data, styles and scripts."""

from pathlib import Path

from sqlalchemy import Engine

from flows.report.document import labels, templates
from flows.report.series import describe_group, describe_series
from flows.settings import Settings, home
from flows.steps.output import whole_file
from ingest.errors import InputError
from storage.database import reading
from storage.report import newest_run, stored_groups, stored_series


def write_report(engine: Engine, settings: Settings, output: Path | None = None) -> Path:
    if output and output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so its name must end in .html, which {output} does not.")
    with reading(engine) as connection:
        run = newest_run(connection)
        if run is None:
            raise InputError(
                "There are no forecasts to report. Run `fangjia run` or `fangjia forecast` first."
            )
        day = run.started_at[:10]
        output = output or home() / "reports" / f"{day}-run-{run.id}.html"
        report = templates().get_template("report.html")
        page = report.stream(
            run=run,
            day=day,
            language=settings.language,
            labels=labels(settings.language),
            groups=[describe_group(*stored) for stored in stored_groups(connection)],
            series=(
                describe_series(*stored, run.id, settings.language) for stored in stored_series(connection)
            ),
        )
        with whole_file(output, engine) as draft:
            page.dump(str(draft), encoding="utf-8")
    return output
