// The head of the overview: where a source's prices are going, as a whole and by group.

const YEARS_IN_LEAD = 5;
const YEARS_IN_PANELS = 3;

const marketsIn = (listed) => distinct(listed.map((series) => series.market)).sort();
const ofMarket = (market, listed) => listed.filter((series) => series.market === market);
const only = (listed) => listed.length === 1 && listed[0];
const marketHeading = (series) =>
  element("h3", [
    link(series, joined(translate("market", series.market), regionName(series))),
    cautions(series),
  ]);

// What speaks for each market: the group of all cities, or else its one city or series.
function leadersOf(listed, groups) {
  function leader(market) {
    const series = ofMarket(market, listed);
    const oneCity = only(distinct(series.map(({ city }) => city))) && series.find((one) => !one.district);
    return ofMarket(market, groups).find(({ group }) => group === "all") || oneCity || only(series);
  }

  const leaders = marketsIn(listed).map(leader);
  // One market's lone city does not speak for a source that has more.
  return leaders.every(Boolean) || groups.length ? present(leaders) : [];
}

function headline(leaders) {
  const month = Math.min(...leaders.map((series) => series.origin + usualHorizon(series)));
  const clauses = leaders.map((series) => {
    const expected = changeAt(series, month - series.origin);
    const prices = [!series.group && regionName(series), say(`prices:${series.market}`)];
    const move = Math.abs(expected) < 0.05 ? "level" : expected > 0 ? "up" : "down";
    return say(`move:${move}`, { prices: present(prices).join(" "), size: percent(Math.abs(expected), 1) });
  });
  const words = { month: monthName(month), clauses: clauses.join(say("comma")) };
  return say(leaders.some((series) => series.stale) ? "headlineStale" : "headline", words);
}

// With no group forecast, the chances of a fall still add up to an expected count.
function countHeadline(listed) {
  const horizon = Math.min(...distinct(listed.map(usualHorizon)));
  const lower = whole(sum(listed.map((series) => series.pFall[horizon - 1])));
  const origin = monthName(largest(listed.map((series) => series.origin)));
  return say("headlineCount", { lower, total: whole(listed.length), span: span(horizon), origin });
}

function leadColumn(series) {
  const horizon = usualHorizon(series);
  // From a December, the year-end figure is that of twelve months.
  const ahead = series.origin + horizon === nextDecember(series) ? 1 : horizon;
  const figures = [
    horizonFigure(series, ahead),
    yearEndFigure(series) || pastYearFigure(series),
    risingFigure(series) || fallFigure(series),
    peakFigure(series) || pastYearFigure(series),
  ];
  const fan = chart("", series, { traces: fanTraces(series, YEARS_IN_LEAD) });
  return element("div", [marketHeading(series), element("dl.figures", figures), fan]);
}

function showLead(source, listed, leaders) {
  if (!listed.length) return fill("lead", element("h1", say("headlineNone")));
  const month = monthName(largest((leaders.length ? leaders : listed).map((series) => series.origin)));
  const averaged = leaders.some((series) => series.group);
  const standfirst = [
    say("standfirst", { source: translate("source", source), month }),
    averaged && say("averaged"),
  ];
  fill(
    "lead",
    element("h1", leaders.length ? headline(leaders) : countHeadline(listed)),
    element("p.standfirst", standfirst),
    caveatNotes(...(leaders.length ? leaders : listed.filter((series) => series.stale))),
    leaders.length ? element("div.columns", leaders.map(leadColumn)) : element("p.empty", say("noGroups")),
  );
}

// Small fans on one scale, so that they compare.
function groupPanels(groups) {
  const fans = groups.map((group) => fanTraces(group, YEARS_IN_PANELS));
  const levels = fans.flat().flatMap((trace) => trace.y);
  const yaxis = { range: [quantile(levels, 0) - 1, quantile(levels, 1) + 1] };
  const panel = (group, at) =>
    element("div", [
      marketHeading(group),
      chart(".small", group, { traces: fans[at], yaxis, legend: false }),
    ]);
  return element("div.panels", groups.map(panel));
}

function groupTable(groups) {
  const horizon = Math.min(...groups.map(usualHorizon));
  const december = nextDecember({ origin: largest(groups.map((group) => group.origin)) });
  const yearEnd = (group) => changeBetween(group, december - YEAR, december);
  const higher = (group) => [
    `${whole(group.higher.expected[horizon - 1])} / ${whole(group.members)} `,
    element("span.about", `(${say("fromTo", countRange(group.higher, horizon))})`),
  ];
  const columns = [
    { ...REGION_COLUMN, title: say("group") },
    { title: say("pastMonth"), style: ".wide", cell: (group) => change(pastChange(group, 1)) },
    PAST_YEAR_COLUMN,
    groups.some((group) => Number.isFinite(yearEnd(group)) && group.origin + horizon !== december) && {
      title: say("yearEnd", { year: yearOf(december) }),
      cell: (group) => change(yearEnd(group)),
    },
    changeColumn(horizon),
    rangeColumn(horizon),
    fallColumn(horizon),
    { title: say("higherIn", { span: span(horizon) }), style: ".wide", cell: higher },
  ];
  return table(present(columns), groups);
}

function showGroups(groups) {
  const tiers = groups.filter((group) => isBuiltIn(group) && group.group !== "all");
  const own = groups.filter((group) => !isBuiltIn(group));
  const rows = [...marketsIn(tiers).map((market) => ofMarket(market, tiers)), own];
  const panels = rows.filter((row) => row.length).map(groupPanels);
  fill("byGroup", panels, groups.length > 0 && groupTable(groups));
}

function risingSummary(group) {
  const { published, expected } = group.rising;
  return say("risingSummary", {
    risen: whole(published[group.origin - group.start]),
    origin: monthName(group.origin),
    expected: whole(expected[0]),
    month: monthName(group.origin + 1),
    ...countRange(group.rising, 1),
  });
}

function showRising(groups) {
  const column = (group) =>
    element("div", [marketHeading(group), note(risingSummary(group)), risingChart(group, YEARS_IN_LEAD)]);
  fill("rising", groups.length > 0 && element("div.columns", groups.map(column)));
}

function showOutlook(source) {
  const listed = comparable(ofSource(source));
  const groups = ofSource(source, GROUPS);
  const leaders = leadersOf(listed, groups);
  showLead(source, listed, leaders);
  showGroups(groups);
  showRising(leaders.filter((series) => series.group));
  showCycle(listed, groups);
  showChanges(listed, groups);
}
