// The large figures at the head of a page.

const figure = (title, value, remark) =>
  element("div", [element("dt", title), element("dd.value", value), element("dd", remark)]);

function changeRange(series, from, to, decimals) {
  const [low, high] = [series.lo80, series.hi80].map((path) => changeBetween(series, from, to, path));
  return { low: signed(low, decimals), high: signed(high, decimals) };
}

function changeFigure(series, title, from, to) {
  const value = changeBetween(series, from, to);
  return (
    Number.isFinite(value) && figure(title, change(value), say("between", changeRange(series, from, to)))
  );
}

function horizonFigure(series, horizon) {
  const title = say("changeTo", { span: span(horizon), month: monthName(series.origin + horizon) });
  return changeFigure(series, title, series.origin, series.origin + horizon);
}

function yearEndFigure(series) {
  const december = nextDecember(series);
  return changeFigure(series, say("yearEnd", { year: yearOf(december) }), december - YEAR, december);
}

const pastYearFigure = (series) =>
  figure(
    say("pastYear"),
    change(pastChange(series, YEAR)),
    say("latestMonth", { month: monthName(series.origin), change: signed(pastChange(series, 1)) }),
  );

function fallFigure(series) {
  const horizon = usualHorizon(series);
  const months = { month: monthName(series.origin + horizon), origin: monthName(series.origin) };
  return figure(say("pFall"), chance(series.pFall[horizon - 1]), say("lowerBy", months));
}

function peakFigure({ cycle }) {
  if (!cycle) return false;
  const months = { peak: monthName(cycle.peak), backTo: monthName(cycle.backTo) };
  const remark = !direction(cycle.fromPeak) ? "atPeak" : cycle.backTo === null ? "peakIn" : "peakAndBackTo";
  return figure(say("fromPeak"), change(cycle.fromPeak), say(remark, months));
}

const countRange = ({ lo80, hi80 }, horizon) => ({
  low: whole(lo80[horizon - 1]),
  high: whole(hi80[horizon - 1]),
});

const risingFigure = (group) =>
  group.rising &&
  figure(
    say("risingIn", { places: placesOf(group), month: monthName(group.origin + 1) }),
    [whole(group.rising.expected[0]), element("small", ` / ${whole(group.members)}`)],
    say("between", countRange(group.rising, 1)),
  );
