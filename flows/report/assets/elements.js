// Building the page. Text only ever enters as a text node, so no name can become markup.

const RISE = [178, 52, 40];
const FALL = [31, 95, 150];
const FIRST_ROWS = 20;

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

// A column is { title, cell(row), style }. A long table grows when asked, which keeps the page quick.
function table(columns, rows, style = "") {
  const cell = (kind, column, content) =>
    content instanceof HTMLTableCellElement ? content : element(kind + (column.style ?? ""), content);
  const line = (row) => element("tr", columns.map((column) => cell("td", column, column.cell(row))));
  const head = element("thead", element("tr", columns.map((column) => cell("th", column, column.title))));
  const body = element("tbody");
  const more = element("button.more", [], { type: "button", onclick: () => grow(10 * FIRST_ROWS) });

  function grow(count) {
    const shown = body.rows.length;
    body.append(...rows.slice(shown, shown + count).map(line));
    more.textContent = say("more", { count: whole(rows.length - body.rows.length) });
    more.hidden = body.rows.length === rows.length;
  }

  grow(rows.length <= 1.5 * FIRST_ROWS ? rows.length : FIRST_ROWS);
  return element("div", [element("div.scroll", element(`table${style}`, [head, body])), more]);
}

function latinName(series) {
  const needed = document.documentElement.lang === "en" && /\p{Script=Han}/u.test(series.district || series.city);
  return needed && element("span.latin", series.latin.at(-1));
}

const staleTag = (series) => series.stale && tag(say("stale"), "stale");

const REGION_COLUMN = {
  title: say("region"),
  style: ".text.name",
  cell: (series) => [
    element("a", regionName(series), { href: `#${series.id}` }),
    " ",
    element("span.about", [
      latinName(series),
      series.market && element("span.market", translate("market", series.market)),
      staleTag(series),
    ]),
  ],
};
