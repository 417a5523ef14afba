// The address names the view, so that the back button and links to a region work.

let overviewScroll = 0;

function route() {
  const series = SERIES.find(({ id }) => location.hash === `#${id}`);
  if (!find("#overview").hidden) overviewScroll = scrollY;
  for (const chart of document.querySelectorAll(".js-plotly-plot")) plotly().purge(chart);
  find("#overview").hidden = Boolean(series);
  find("#region").hidden = !series;
  if (series) showRegion(series);
  else if (find("#lead").hasChildNodes()) find("#simulated").hidden = !isSimulated(chosen);
  else showOverview();
  scrollTo(0, series ? 0 : overviewScroll);
}

history.scrollRestoration = "manual";
setUpFilters();
addEventListener("hashchange", route);
route();
