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

function showSignals(series) {
  const count = series.signalCount;
  if (!series.signals.length)
    return fill("signals", note(say(count ? "noneTested" : "noSignals", { count })));
  const correlation = (name) => ({
    title: say(name),
    style: ".centred",
    cell: (signal) => shade(element("td.centred.correlation", fixed(signal[name], 2)), signal[name] ?? 0),
  });
  const name = (signal) => [
    element(signal.kept ? "b" : "span", signal.name),
    " ",
    element("span.about", `${signal.region} ${translate("kind", signal.kind)}`),
  ];
  const verdict = (signal) => [
    signal.kept && tag(say("kept"), "kept"),
    LABELS[`verdict:${signal.reason.split(":")[0]}`] ?? signal.reason,
  ];
  const columns = [
    { title: say("signal"), style: ".text.name", cell: name },
    { title: say("lag"), cell: ({ lag }) => (lag === null ? MISSING : say("shortMonths", { count: lag })) },
    correlation("withPrice"),
    correlation("withChange"),
    { title: say("verdict"), style: ".text.prose", cell: verdict },
  ];
  const kept = series.signals.filter((signal) => signal.kept).length;
  const summary = note(say("signalsNote", { kept, count }));
  fill("signals", summary, ...series.evidence.map(signalEvidence), table(columns, series.signals));
}
