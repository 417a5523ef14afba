# %% [markdown]
# From a spreadsheet to a forecast. Run it as a script, or cell by cell in VS Code or with Jupytext.

# %% Made-up prices for three districts. Put your own file in their place.
import numpy as np
import pandas as pd

import fangjia

months = pd.period_range(end=pd.Period.now("M") - 1, periods=72, name="月份")
random = np.random.default_rng(0)
changes = 0.006 * np.sin(np.arange(72) / 8)[:, None] + random.normal(0, 0.003, (72, 3))
levels = [24_000, 19_000, 21_000] * np.exp(changes.cumsum(axis=0))
pd.DataFrame(levels.round(), months.astype(str), ["锦江区", "武侯区", "青羊区"]).to_csv("made-up.csv")

# %% Read it, and see what was understood.
data = fangjia.read("made-up.csv", city="成都")
print(*data.summary, sep="\n")

# %% Forecast a year ahead.
forecasts = fangjia.forecast(data.prices, models=["recommended", "mkfgm"])
print(forecasts.query("horizon == 12")[["district", "model", "month", "forecast", "lo80", "hi80", "p_fall"]])

# %% A notebook shows a figure that ends a cell. A script saves it.
fangjia.plot(forecasts, data.prices, region="锦江").write_html("forecast.html")

# %% Would these models have beaten "no change"? Below 1 in `vs_naive`, they did.
result = fangjia.backtest(data.prices, models=["naive", "mkfgm", "recommended"])
print(result.scores[["model", "error", "vs_naive", "p_value", "coverage80"]])
fangjia.plot(result).write_html("errors.html")
