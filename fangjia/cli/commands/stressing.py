"""The command that stresses what is stored."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from fangjia.cli.terminal import print_table, say
from flows.settings import load_settings

commands = typer.Typer()

HEADER = ["series", "change", "80% interval", "95% interval"]


@commands.command()
def scenario(
    change: Annotated[float, Option(help="The group's change in percent, such as -20.")],
    months: Annotated[int, Option(help="The months that it takes, up to 36.")] = 12,
    market: Annotated[str | None, Option(help="new or resale. [default: resale]")] = None,
    source: Annotated[str | None, Option(help="Whose prices. [default: nbs, or the only one]")] = None,
    group: Annotated[str, Option(help="all, tier1, tier2, tier3, or one from the settings.")] = "all",
    output: Annotated[
        Path | None, Option(dir_okay=False, help="A .csv or .xlsx file for every month.")
    ] = None,
) -> None:
    """Each series' path, given that a group changes by so much. Stored forecasts stay as they are."""
    from flows.steps.export import table_suffix, write_table
    from flows.steps.outlook.scenarios import Request
    from flows.steps.reading.groups import group_named
    from flows.steps.reading.scenario import stored_scenario

    settings = load_settings()
    if output:
        table_suffix(output)
    table = stored_scenario(settings, Request(change, months, group_named(group), market, source))
    last = table[table["horizon"] == months].sort_values("change_pct")
    lines = [
        (
            f"{row['city']} {row['district']}".strip(),
            f"{row['change_pct']:+z.1f}%",
            *(
                f"{row[f'change_lo{level}']:+z.1f}% to {row[f'change_hi{level}']:+z.1f}%"
                for level in (80, 95)
            ),
        )
        for row in last.to_dict("records")
    ]
    print_table(f"By {last['month'].iloc[0]}", HEADER, lines, labels=1)
    for line in table.attrs["summary"]:
        say(line)
    if output:
        write_table(
            output, "scenario", list(table.columns), table.itertuples(index=False), settings.database()
        )
        say(f"Wrote {len(table):,} rows to {output}")
