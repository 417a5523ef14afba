// Labels, and figures as text. The scripts share one scope, in the order that page.html gives.

const embedded = (id) => JSON.parse(document.getElementById(id).textContent);
const LABELS = embedded("labels");
const MONTH_NAMES = LABELS.monthNames.split(" ");
const MISSING = "–";

const say = (key, values = {}) => LABELS[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
const translate = (column, stored) => LABELS[`${column}:${stored}`] ?? stored;
const span = (count) => say(count === 1 ? "oneMonth" : "months", { count });
const yearOf = (month) => 1970 + Math.floor(month / 12);
const monthName = (month) =>
  say("monthFormat", { year: yearOf(month), name: MONTH_NAMES[month % 12], number: (month % 12) + 1 });
const isoMonth = (month) => `${yearOf(month)}-${String((month % 12) + 1).padStart(2, "0")}`;

// Making a number format is slow, and a heat map has thousands of cells.
const numberFormats = {};

function fixed(value, decimals, signDisplay = "negative") {
  if (!Number.isFinite(value)) return MISSING;
  const options = { minimumFractionDigits: decimals, maximumFractionDigits: decimals, signDisplay };
  const format = (numberFormats[signDisplay + decimals] ??= new Intl.NumberFormat("en", options));
  return format.format(value).replace("-", "−");
}

const withPercent = (text) => (text === MISSING ? text : `${text}%`);
const signed = (change) => withPercent(fixed(change, 2, "exceptZero"));
const percent = (value) => withPercent(fixed(value, 2));
const share = (fraction) => withPercent(fixed(100 * (fraction ?? NaN), 0));
const whole = (count) => fixed(count, 0);
const priceDecimals = (typical) => (typical >= 1000 ? 0 : typical >= 10 ? 2 : 4);
const price = (series, value) => fixed(value, priceDecimals(series.base));
const priceWithUnit = (series, value) => `${price(series, value)} ${translate("unit", series.unit)}`.trim();
