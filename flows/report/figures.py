"""Plotly figures of forecasts and their errors, for notebooks and studies."""

from collections.abc import Mapping
from html import escape

import pandas as pd
from plotly import graph_objects as go

INK = "#1b2430"
COLOURS = ["#0f5c6e", "#d98a1f", "#7a5ea8", "#4d9a5b", "#c5577f", "#5b9bd0", "#8c6239", "#9aa02c"]
BAND_FILLS = {"95": "rgba(15, 92, 110, 0.10)", "80": "rgba(15, 92, 110, 0.22)"}
ENGLISH = {
    "actual": "Published",
    "band80": "80% interval",
    "band95": "95% interval",
    "horizon": "Periods ahead",
    "error": "Mean absolute error, %",
}


def blank_figure(title: str = "", x_title: str = "", y_title: str = "") -> go.Figure:
    axis = {"linecolor": INK, "ticks": "outside", "zeroline": False, "automargin": True}
    return go.Figure(
        layout={
            "template": "none",
            "title": {"text": as_text(title)},
            "colorway": COLOURS,
            "font": {"color": INK},
            "xaxis": {**axis, "title": as_text(x_title), "showgrid": False},
            "yaxis": {**axis, "title": as_text(y_title), "tickformat": ",~r"},
            "hovermode": "x unified",
        }
    )


def as_text(text: str) -> str:
    """Plotly reads a few tags and links in any text that it is given."""
    return escape(text, quote=False)


def fan_chart(
    forecasts: pd.DataFrame,
    history: pd.DataFrame | None = None,
    title: str = "",
    labels: Mapping[str, str] = ENGLISH,
) -> go.Figure:
    """One series from one origin: a line for each model, and the intervals of `recommended` or the first."""
    figure = blank_figure(title, y_title=forecasts["unit"].iloc[0])
    by_model = {str(model): rows.sort_values("horizon") for model, rows in forecasts.groupby("model")}
    foremost = "recommended" if "recommended" in by_model else forecasts["model"].iloc[0]
    for level, fill in BAND_FILLS.items():
        band = {"mode": "lines", "line": {"width": 0}, "name": labels[f"band{level}"], "legendgroup": level}
        figure.add_scatter(**_path(by_model[foremost], f"lo{level}"), **band, showlegend=False)
        figure.add_scatter(**_path(by_model[foremost], f"hi{level}"), **band, fill="tonexty", fillcolor=fill)
    if history is not None:
        published = {"x": history["month"], "y": history["value"], "line": {"color": INK}}
        figure.add_scatter(**published, mode="lines", name=labels["actual"])
    for place, model in enumerate(dict.fromkeys([foremost, *by_model])):
        line = {"color": COLOURS[place % len(COLOURS)]}
        figure.add_scatter(**_path(by_model[model], "forecast"), mode="lines", name=as_text(model), line=line)
    return figure


def errors_by_horizon(
    scores: pd.DataFrame, title: str = "", labels: Mapping[str, str] = ENGLISH
) -> go.Figure:
    """A line for each model, from a table with `model`, `horizon` and `error`."""
    figure = blank_figure(title, labels["horizon"], labels["error"])
    for model, rows in scores.groupby("model", sort=False):
        figure.add_scatter(x=rows["horizon"], y=rows["error"], mode="lines+markers", name=as_text(str(model)))
    figure.update_yaxes(rangemode="tozero")
    figure.update_xaxes(dtick=1 if scores["horizon"].max() <= 12 else 3)
    return figure


def _path(rows: pd.DataFrame, column: str) -> dict[str, list[object]]:
    """A column of a forecast as a line that starts at the origin."""
    start = rows.iloc[0]
    return {"x": [start["origin"], *rows["month"]], "y": [start["origin_value"], *rows[column]]}
