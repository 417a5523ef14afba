// The address holds all that the reader has chosen, by name, so that it means the same in any home's report.

const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const addressOf = (choices) =>
  `#${new URLSearchParams(Object.entries(choices).filter(([, value]) => value))}`;
const pageOf = ({ group, city, district, market, source }) =>
  addressOf({ group, city, district, market, source });

// A choice within a page adds no step to the back button.
function choose(choices) {
  history.replaceState(null, "", addressOf({ ...address(), ...choices }));
  route();
}

const searchKey = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\s\p{M}'’·,_/-]/gu, "");
const searchKeys = (series) => (series.keys ??= [regionName(series), ...series.spellings].map(searchKey));

// The series that an address names, or else the nearest: its region's in another source or market, or its city's.
function namedSeries({ group, city = "", district = "", market, source }) {
  const spelled = (name) => (series) => searchKeys(series).includes(searchKey(name));
  const sameName = (series) => series.city === city && series.district === district;
  const inCity = (series) =>
    series.city === city || [city, city + district].some((name) => spelled(name)(series));
  const candidates = (group ? GROUPS.filter((one) => one.group === group) : SERIES.filter(inCity)).sort(
    inCityOrder,
  );
  const wishes = [
    (series) => group || spelled(city + district)(series),
    (series) => !source || series.source === source,
    (series) => !market || series.market === market,
  ];
  const narrowed = (left, wish) => (left.some(wish) ? left.filter(wish) : left);
  const [series] = [sameName, ...wishes].reduce(narrowed, candidates);
  return { series, exact: Boolean(series) && wishes.every((wish) => wish(series)) };
}
