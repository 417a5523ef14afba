// Looking back: how far prices are from their peak, and how the forecasts have moved since last month.

const MOST_LISTED = 10;

const firstBy = (size, listed) =>
  [...listed].sort((one, other) => size(other) - size(one)).slice(0, MOST_LISTED);

// The groups, then the series that stand out.
function groupsAndSeries(columns, groups, title, series) {
  const groupColumns = [{ ...REGION_COLUMN, title: say("group") }, ...columns];
  return [
    groups.length > 0 && table(groupColumns, groups, ".aligned"),
    series.length > 0 && [element("h3", say(title)), table([REGION_COLUMN, ...columns], series, ".aligned")],
  ];
}

function showCycle(listed, groups) {
  const hasCycle = (series) => series.cycle;
  const below = listed.filter((series) => series.cycle && direction(series.cycle.fromPeak));
  const columns = [
    { title: say("peak"), cell: ({ cycle }) => monthName(cycle.peak) },
    { title: say("fromPeak"), style: ".chosen", cell: ({ cycle }) => change(cycle.fromPeak, 1) },
    { title: say("monthsFalling"), style: ".wide", cell: ({ cycle }) => whole(cycle.monthsFalling) },
    { title: say("backTo"), style: ".wide", cell: ({ cycle }) => monthName(cycle.backTo) },
    {
      title: say("lowPast"),
      cell: ({ cycle }) => (direction(cycle.fromPeak) ? chance(cycle.pLowPast) : MISSING),
    },
  ];
  const summary = say("belowPeak", {
    below: whole(below.length),
    total: whole(listed.filter(hasCycle).length),
  });
  const deepest = firstBy((series) => -series.cycle.fromPeak, below);
  if (!listed.some(hasCycle)) return fill("cycle");
  fill("cycle", note(summary), ...groupsAndSeries(columns, groups.filter(hasCycle), "deepestFalls", deepest));
}

const sinceLastMonth = ({ origin, revision }) => revision.previousOrigin === origin - 1;
const changesTitle = (revised) => say(revised.every(sinceLastMonth) ? "changes" : "changesSinceEarlier");

const earlierForecast = (series) => [
  !sinceLastMonth(series) && element("span.about", `(${monthName(series.revision.previousOrigin)}) `),
  change(growth(series.base, series.revision.before)),
];

const REVISION_COLUMNS = [
  {
    title: say("period"),
    style: ".wide.muted",
    cell: ({ origin, revision }) => `${monthName(origin)} – ${monthName(revision.month)}`,
  },
  {
    title: say("before"),
    style: ".wide",
    cell: earlierForecast,
  },
  { title: say("now"), style: ".wide", cell: (series) => change(growth(series.base, series.revision.now)) },
  { title: say("surprise"), cell: ({ revision }) => change(revision.surprise) },
  { title: say("outlookChange"), cell: ({ revision }) => change(revision.outlook) },
  {
    title: say("revision"),
    style: ".chosen",
    cell: ({ revision }) => [revision.fromBacktest && element("span.about", "† "), change(revision.change)],
  },
];

const backtestRemark = (revised) =>
  revised.some(({ revision }) => revision.fromBacktest) && element("p.note.marked", say("fromBacktest"));

function runSummary(listed) {
  const refitted = listed.filter((series) => series.refitted);
  const newer = whole(refitted.filter((series) => series.newerPrices).length);
  return say("runSummary", { refitted: whole(refitted.length), total: whole(listed.length), newer });
}

function showChanges(listed, groups) {
  if (!listed.length) return fill("changes");
  const [revised, revisedGroups] = [listed, groups].map((some) => some.filter((series) => series.revision));
  const moved = (sign) => revised.filter(({ revision }) => direction(revision.change) === sign);
  const counts = { up: whole(moved(1).length), down: whole(moved(-1).length), same: whole(moved(0).length) };
  const largestRevisions = firstBy(({ revision }) => Math.abs(revision.change), [...moved(1), ...moved(-1)]);
  find("#changes h2").textContent = changesTitle(revised);
  fill(
    "changes",
    note([revised.length ? say("changeSummary", counts) : say("noEarlierForecast"), runSummary(listed)]),
    backtestRemark([...revised, ...revisedGroups]),
    ...groupsAndSeries(REVISION_COLUMNS, revisedGroups, "largestRevisions", largestRevisions),
  );
}
