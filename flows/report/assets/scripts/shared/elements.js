// Building the page. Text only ever enters as a text node, so no name can become markup.

const RISE = [178, 52, 40];
const FALL = [31, 95, 150];
const ROWS_AT_EACH_END = 10;
const MORE_ROWS = 200;

const find = (selector) => document.querySelector(selector);

function element(description, children = [], properties = {}) {
  const [tag, ...classes] = description.split(".");
  const made = Object.assign(document.createElement(tag), properties);
  made.classList.add(...classes);
  made.append(...[children].flat().filter(Boolean));
  return made;
}

const fill = (section, ...children) => find(`#${section} .body`).replaceChildren(...children.filter(Boolean));
const note = (text) => element("p.note", text);
const tag = (text, kind) => element(`span.tag.${kind}`, text);
const change = (value) => element(`span.${["fall", "flat", "rise"][direction(value) + 1]}`, signed(value));
const figure = (title, value, remark) =>
  element("div", [element("dt", title), element("dd.value", value), element("dd", remark)]);
const tab = (content, current, onclick) =>
  element("button", content, { type: "button", ariaPressed: String(current), onclick });

// `strength` runs from -1, the deepest blue, to 1, the deepest red.
function shade(node, strength) {
  const depth = Math.min(Math.abs(strength), 1);
  node.style.background = `rgb(${(strength < 0 ? FALL : RISE).join(" ")} / ${depth})`;
  if (depth > 0.65) node.style.color = "white";
  return node;
}

// A column is { title, cell(row), style }. A long table shows its two ends, and fills in when asked.
function table(columns, rows, style = "") {
  const cell = (kind, column, content) =>
    content instanceof HTMLTableCellElement ? content : element(kind + (column.style ?? ""), content);
  const line = (row) =>
    element(
      "tr",
      columns.map((column) => cell("td", column, column.cell(row))),
    );
  const head = element(
    "thead",
    element(
      "tr",
      columns.map((column) => cell("th", column, column.title)),
    ),
  );

  function folded(middle) {
    const unfold = () =>
      fold.replaceWith(...middle.slice(0, MORE_ROWS).map(line), ...folded(middle.slice(MORE_ROWS)));
    const button = element("button", say("more", { count: whole(middle.length) }), { type: "button" });
    const fold = element("tr.more", element("td", button, { colSpan: columns.length }), { onclick: unfold });
    return middle.length ? [fold] : [];
  }

  const end = ROWS_AT_EACH_END;
  const lines =
    rows.length > 3 * end
      ? [...rows.slice(0, end).map(line), ...folded(rows.slice(end, -end)), ...rows.slice(-end).map(line)]
      : rows.map(line);
  return element("div.scroll", element(`table${style}`, [head, element("tbody", lines)]));
}

function latinName(series) {
  const needed =
    document.documentElement.lang === "en" && /\p{Script=Han}/u.test(series.district || series.city);
  return needed && element("span.latin", series.latin.at(-1));
}

const cautions = (series) => [
  series.stale && tag(say("stale"), "stale"),
  startsFromJump(series) && tag(say("jump"), "jump"),
];

const REGION_COLUMN = {
  title: say("region"),
  style: ".text.name",
  cell: (series) => [
    element("a", regionName(series), { href: `#${series.id}` }),
    " ",
    element("span.about", [
      latinName(series),
      series.market && element("span.market", translate("market", series.market)),
      ...cautions(series),
    ]),
  ],
};
