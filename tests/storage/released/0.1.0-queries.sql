-- The ten queries of the manual of release 0.1.0.

SELECT source, market, month, forecast, lo80, hi80, change_pct
FROM latest_forecasts
WHERE city = '成都' AND district = ''
ORDER BY source, market, month;

SELECT city, market, change_pct, p_fall
FROM latest_forecasts
WHERE source = 'nbs' AND horizon = 12 AND stale = 0
ORDER BY change_pct LIMIT 10;

SELECT month, market, AVG(mom) AS mean_mom,
       COUNT(*) FILTER (WHERE mom > 100) AS rising, COUNT(*) FILTER (WHERE mom < 100) AS falling
FROM latest_forecasts
WHERE source = 'nbs' AND horizon = 1
GROUP BY month, market;

SELECT d.source, d.city, d.district, d.change_pct, d.change_pct - c.change_pct AS points_over_city
FROM latest_forecasts d
JOIN latest_forecasts c
  ON (c.source, c.city, c.market, c.origin, c.horizon) = (d.source, d.city, d.market, d.origin, d.horizon)
WHERE d.district <> '' AND c.district = '' AND d.horizon = 12
ORDER BY points_over_city DESC;

SELECT source, city, district, market, month, 100 * (value / peak - 1) AS from_peak_pct
FROM (SELECT *, MAX(value) OVER (PARTITION BY series_id, chain) AS peak,
             MAX(month) OVER (PARTITION BY series_id) AS newest
      FROM prices WHERE provisional = 0) p
WHERE month = newest
ORDER BY from_peak_pct;

SELECT source, model, COUNT(*) AS series, SUM(error) / NULLIF(SUM(naive_error), 0) AS vs_naive
FROM model_scores
WHERE horizon = 3
GROUP BY source, model ORDER BY source, vs_naive;

SELECT source, horizon, SUM(forecasts) AS forecasts,
       SUM(mape * forecasts) / SUM(forecasts) AS mape,
       SUM(naive_mape * forecasts) / SUM(forecasts) AS naive_mape
FROM track_record
WHERE model = 'recommended'
GROUP BY source, horizon ORDER BY source, horizon;

SELECT source, city, district, market, origin, month, forecast, actual
FROM forecast_history
WHERE model = 'recommended' AND actual IS NOT NULL
ORDER BY ABS(forecast / actual - 1) DESC LIMIT 10;

SELECT f.name, COUNT(*) AS series, AVG(f.lag) AS mean_lag, AVG(f.change_correlation) AS mean_r
FROM selected_features f JOIN latest_runs r ON r.series_id = f.series_id AND r.run_id = f.run_id
WHERE f.kept = 1
GROUP BY f.name ORDER BY series DESC;

SELECT source, market, measure, month, value
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY source, market, measure, month ORDER BY batch_id DESC) AS age
      FROM revisions
      WHERE kind = 'price' AND city = '成都' AND district = '' AND known_on <= '2023-06-30') r
WHERE age = 1
ORDER BY source, market, measure, month;
