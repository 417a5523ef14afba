"""Charts for print: each line has a dash and a marker of its own, so that it can be told apart in grey."""

from itertools import cycle

import numpy as np
import pandas as pd
from plotly import graph_objects as go

from flows.report.figures import COLOURS, INK, as_text, blank_figure
from flows.report.studies.parts import Words

WIDTH, HEIGHT = 760, 400
FONT = "Times New Roman, Liberation Serif, Songti SC, SimSun, Noto Serif CJK SC, serif"
DASHES = ["solid", "7px,3px", "2px,2px", "9px,3px,2px,3px", "13px,4px"]
MARKERS = ["square-open", "triangle-up-open", "circle-open", "diamond-open", "cross-thin-open"]
FIXED_STYLES = {"actual": (INK, "solid", "circle"), "naive": ("#7d858f", "4px,4px", "x-thin-open")}
PATTERNS = ["", "/", ".", "x"]
MOST_MARKED_POINTS = 40
TICK_STEPS, MOST_TICKS = (1, 2, 3, 4, 6, 12, 24, 60, 120), 9


def lines(frame: pd.DataFrame, y_title: str, words: Words) -> go.Figure:
    """Each column against the first."""
    x, *names = frame.columns
    figure = blank_figure("", words.term(x), words.term(y_title))
    mode = "lines+markers" if len(frame) <= MOST_MARKED_POINTS else "lines"
    for name in names:
        figure.add_scatter(x=frame[x], y=frame[name], name=as_text(name), mode=mode)
    return for_print(with_line_styles(figure, words), frame[x].tolist() if x == "month" else None)


def with_line_styles(figure: go.Figure, words: Words) -> go.Figure:
    """Style each line, and translate its name."""
    styles = zip(cycle(COLOURS), cycle(DASHES), cycle(MARKERS))
    for trace in figure.data:
        colour, dash, symbol = FIXED_STYLES.get(trace.name) or next(styles)
        line, marker = {"color": colour, "dash": dash, "width": 1.6}, {"symbol": symbol, "size": 6}
        trace.update(name=words.term(trace.name), line=line, marker=marker)
    return figure


def bars(frame: pd.DataFrame, y_title: str, words: Words) -> go.Figure:
    """A group of bars for each row, named by the first column."""
    x, *names = frame.columns
    figure = blank_figure("", words.term(x), words.term(y_title))
    groups = [as_text(words.term(str(group))) for group in frame[x]]
    for name, pattern in zip(names, cycle(PATTERNS)):
        marker = {"pattern": {"shape": pattern, "fillmode": "overlay", "fgcolor": "white", "size": 5}}
        figure.add_bar(x=groups, y=frame[name], name=as_text(words.term(name)), marker=marker)
    return (
        for_print(figure)
        .update_xaxes(type="category", tickangle=0, tickfont_size=13)
        .update_yaxes(zeroline=True)
    )


def correlation_matrix(matrix: pd.DataFrame, words: Words) -> go.Figure:
    names = [as_text(words.term(name)) for name in matrix.columns]
    scale = [[0, "#6fa3d0"], [0.5, "#ffffff"], [1, "#dd7f72"]]
    figure = blank_figure().add_heatmap(
        x=names, y=names, z=matrix.to_numpy(), zmin=-1, zmax=1, colorscale=scale, texttemplate="%{z:.2f}"
    )
    figure.update_traces(
        textfont_color=INK, xgap=1, ygap=1, colorbar={"thickness": 14, "outlinewidth": 0, "title": "r"}
    )
    figure = for_print(figure).update_layout(height=WIDTH * 3 // 4, hovermode="closest")
    return figure.update_xaxes(type="category", tickangle=-40).update_yaxes(
        type="category", autorange="reversed", showgrid=False
    )


def with_holdout(figure: go.Figure, fitted: int, periods: int, label: str) -> go.Figure:
    """Shade the periods after the fitted ones, if there are any."""
    if periods > fitted:
        shade = {"fillcolor": INK, "opacity": 0.07, "line_width": 0, "layer": "below"}
        figure.add_vrect(fitted - 0.5, periods - 0.5, **shade)
        figure.add_annotation(
            x=(fitted + periods - 1) / 2, y=0, yref="paper", yanchor="bottom", text=label, showarrow=False
        )
    return figure


def on_log_scale(figure: go.Figure) -> go.Figure:
    """If its values span enough to need one."""
    values = np.concatenate([trace.y for trace in figure.data]).astype(float)
    decades = np.ptp(np.log10(values[np.isfinite(values) & (values > 0)])) if np.any(values > 0) else 0
    if decades < 1:
        return figure
    return figure.update_yaxes(type="log", tickformat="~g", dtick="D2" if decades < 3 else None)


def for_print(figure: go.Figure, periods: list[str] | None = None) -> go.Figure:
    """Set any figure in a thesis's type and size. `periods` are what its x axis shows, if it shows time."""
    figure.update_layout(
        width=WIDTH,
        height=HEIGHT,
        font={"family": FONT, "size": 15},
        margin={"l": 70, "r": 30, "t": 20, "b": 50},
        legend={"orientation": "h", "x": 0.5, "xanchor": "center", "y": 1.02, "yanchor": "bottom"},
    )
    frame = {"showline": True, "mirror": True, "title_standoff": 10}
    figure.update_xaxes(**frame).update_yaxes(**frame)
    if periods:
        step = next((step for step in TICK_STEPS if len(periods) <= step * MOST_TICKS), TICK_STEPS[-1])
        figure.update_xaxes(type="category", categoryarray=periods, tickvals=periods[::step], tickangle=0)
        figure.update_xaxes(range=[-0.5, len(periods) - 0.5])
    return figure
