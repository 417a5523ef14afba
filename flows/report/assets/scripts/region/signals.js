// A series' keywords and indicators: the screen's verdicts, and whether they have helped.

function signalEvidence({ origins, withSignals, without, weight }) {
  const figures = {
    origins,
    withSignals: percent(withSignals),
    without: percent(without),
    weight: share(weight),
  };
  return element("p", say("signalEvidence", figures));
}

// An indicator's code may be followed by its publisher.
const signalName = ({ name }) => name.replace(/^\w+/, (code) => translate("indicator", code));

function showSignals(series) {
  if (series.group || !hasForecast(series)) return fill("signals");
  const count = series.signalCount;
  if (!series.signals.length)
    return fill("signals", note(say(count ? "noneTested" : "noSignals", { count })));
  const correlation = (name, style) => ({
    title: say(name),
    style,
    cell: (signal) => shade(element(`td.correlation${style}`, fixed(signal[name], 2)), signal[name] ?? 0),
  });
  const name = (signal) => [
    element(signal.kept ? "b" : "span", signalName(signal)),
    " ",
    element("span.about", joined(translate("place", signal.region), translate("kind", signal.kind))),
  ];
  const verdict = (signal) => [signal.kept && tag(say("kept"), "kept"), signal.reason];
  const columns = [
    { title: say("signal"), style: ".text.name", cell: name },
    { title: say("lag"), cell: ({ lag }) => (lag === null ? MISSING : say("shortMonths", { count: lag })) },
    correlation("withPrice", ".centred.wide"),
    correlation("withChange", ".centred"),
    { title: say("verdict"), style: ".text.prose", cell: verdict },
  ];
  const kept = series.signals.filter((signal) => signal.kept).length;
  const summary = note(say("signalsNote", { kept, count }));
  fill("signals", summary, ...series.evidence.map(signalEvidence), table(columns, series.signals));
}
