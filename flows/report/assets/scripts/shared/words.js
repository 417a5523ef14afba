// Labels, and figures as text. The scripts share one scope, in the order that report.html gives.

const embedded = (id) => JSON.parse(document.getElementById(id).textContent);
const LABELS = embedded("labels");
const MONTH_NAMES = LABELS.monthNames.split(" ");
const MISSING = "–";

const say = (key, values = {}) => LABELS[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
const translate = (column, stored) => LABELS[`${column}:${stored}`] ?? stored;
const joined = (...parts) => parts.filter(Boolean).join(" · ");
const span = (count) => say(count === 1 ? "oneMonth" : "months", { count });

// A month is a count from January 1970.
const yearOf = (month) => 1970 + Math.floor(month / 12);
const monthOfYear = (month) => ((month % 12) + 12) % 12;
const isoMonth = (month) => `${yearOf(month)}-${String(monthOfYear(month) + 1).padStart(2, "0")}`;

function monthName(month) {
  if (!Number.isFinite(month)) return MISSING;
  return say("monthFormat", { year: yearOf(month), name: MONTH_NAMES[monthOfYear(month)] });
}

// Making a number format is slow, and a heat map has thousands of cells.
const numberFormats = {};

function fixed(value, decimals, signDisplay = "negative") {
  if (!Number.isFinite(value)) return MISSING;
  const options = { minimumFractionDigits: decimals, maximumFractionDigits: decimals, signDisplay };
  const format = (numberFormats[signDisplay + decimals] ??= new Intl.NumberFormat("en", options));
  return format.format(value).replace("-", "−");
}

const withPercent = (text) => (text === MISSING ? text : `${text}%`);
const signed = (change, decimals = 2) => withPercent(fixed(change, decimals, "exceptZero"));
const percent = (value, decimals = 2) => withPercent(fixed(value, decimals));
const share = (fraction) => percent(100 * (fraction ?? NaN), 0);
const whole = (count) => fixed(count, 0);

function priceDecimals({ decimals, base, prices }) {
  const typical = base ?? prices.at(-1);
  return decimals ?? (typical >= 1000 ? 0 : typical >= 10 ? 2 : 4);
}

const price = (series, value) => fixed(value, priceDecimals(series));

// No forecast is certain, however it rounds.
const chance = (fraction) =>
  fraction > 0.99 ? ">99%" : fraction < 0.01 && fraction !== null ? "<1%" : share(fraction);

const unitName = ({ unit, baseMonth }) =>
  Number.isFinite(baseMonth) ? say("indexBase", { month: monthName(baseMonth) }) : translate("unit", unit);

const isBuiltIn = ({ group }) => `group:${group}` in LABELS;
// Only the user's own groups can hold districts.
const placesOf = (group) => say(isBuiltIn(group) ? "citiesNoun" : "regionsNoun");

function regionName(series) {
  if (series.group === "all") return say("allPlaces", { count: whole(series.members) });
  return series.group ? translate("group", series.group) : joined(series.city, series.district);
}

const marketAndSource = ({ market, source }) =>
  joined(translate("market", market), translate("source", source));

// A model's label may carry settings, as in svr:tuner=pso.
function modelName(label) {
  const [name, ...settings] = label.split(":");
  return `model:${name}` in LABELS ? joined(translate("model", name), ...settings) : label;
}
