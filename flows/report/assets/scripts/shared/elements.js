// Building the page. Text only ever enters as a text node, so no name can become markup.

const RISE = [178, 52, 40];
const FALL = [31, 95, 150];

const find = (selector) => document.querySelector(selector);
const present = (children) => [children].flat(2).filter(Boolean);

function element(description, children = [], properties = {}) {
  const [tag, ...classes] = description.split(".");
  const made = Object.assign(document.createElement(tag), properties);
  made.classList.add(...classes);
  made.append(...present(children));
  return made;
}

// A section with nothing to show is left out.
function fill(section, ...children) {
  find(`#${section} .body`).replaceChildren(...present(children));
  find(`#${section}`).hidden = !present(children).length;
}

const note = (text) => element("p.note", text);
const tag = (text, kind) => element(`span.tag.${kind}`, text);
const link = (series, text = regionName(series)) => element("a", text, { href: pageOf(series) });
const change = (value, decimals) =>
  element(`span.${["fall", "flat", "rise"][direction(value) + 1]}`, signed(value, decimals));

// `id` lets the keyboard's focus find the tab again once the page has been redrawn.
const tab = (id, content, current, choices) =>
  element("button", content, {
    id,
    type: "button",
    ariaPressed: String(current),
    onclick: () => choose(choices),
  });

// `strength` runs from -1, the deepest blue, to 1, the deepest red.
function shade(node, strength) {
  const depth = Math.min(Math.abs(strength), 1);
  node.style.background = `rgb(${(strength < 0 ? FALL : RISE).join(" ")} / ${depth})`;
  if (depth > 0.65) node.style.color = "white";
  return node;
}

function latinName({ latin }) {
  return document.documentElement.lang === "en" && latin && element("span.latin", latin);
}

const cautions = ({ caveats, stale }) =>
  caveats.map((caveat) => tag(translate("caveat", caveat), stale ? "stale" : "caution"));

const caveatText = (series, caveat) =>
  `caveatNote:${caveat}` in LABELS
    ? say(`caveatNote:${caveat}`, { month: monthName(series.origin) })
    : caveat;

const caveatNotes = (...listed) =>
  distinct(listed.flatMap((series) => series.caveats.map((caveat) => caveatText(series, caveat)))).map(
    (text) => element("p.caveat", text),
  );
