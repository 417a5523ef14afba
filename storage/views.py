"""The current SQL of every view: the database's public interface.

A migration changes only tables. Whenever this text differs from what a database was last given, its views
are replaced. A released view keeps its columns in their order; new ones go at the end. The SQL is what both
SQLite and PostgreSQL accept, and each view comes after those that it reads.
"""

from storage import CURRENT_MONTHS
from storage.schema import INTACT, RETRACTED, REVISED

# The oldest origin that is not stale, by the date in Beijing. Our own connections may act as on another day.
OLDEST_CURRENT_ORIGIN = {
    "sqlite": f"""STRFTIME(
        '%Y-%m', CURRENT_TIMESTAMP, '+8 hours', 'start of month', '-{CURRENT_MONTHS} months')""",
    "postgresql": f"""TO_CHAR(
        COALESCE(CAST(NULLIF(CURRENT_SETTING('fangjia.today', TRUE), '') AS TIMESTAMP),
                 NOW() AT TIME ZONE 'Asia/Shanghai') - INTERVAL '{CURRENT_MONTHS} months', 'YYYY-MM')""",
}


def inputs_state(fit: str) -> str:
    """The worst that has happened to anything that a fit was made from."""
    worst = f"SELECT MAX(i.state) FROM inputs i WHERE i.run_id = {fit}.run_id AND i.panel = {fit}.panel"
    return f"COALESCE(({worst}), {INTACT})"


def backdated(fit: str) -> str:
    return f"(SELECT r.backdated FROM runs r WHERE r.id = {fit}.run_id)"


# The last finished month with a price or a level, of the series `s`.
LAST_MONTH = """COALESCE(
    (SELECT o.month FROM observations o
     WHERE o.series_id = s.id AND o.measure = 'price' AND o.provisional = 0 ORDER BY o.month DESC LIMIT 1),
    (SELECT MAX(l.month) FROM levels l WHERE l.series_id = s.id))"""

# What was published for the month of forecast `f` of fit `t`. A backfill rescales the levels of an index,
# so they are brought back to the scale of the fit.
ACTUAL = """COALESCE(
    (SELECT o.value FROM newest_observations o
     WHERE o.series_id = t.series_id AND o.measure = 'price' AND o.month = f.month AND o.provisional = 0),
    (SELECT t.origin_value * reached.value / base.value
     FROM levels base JOIN levels reached ON reached.series_id = t.series_id AND reached.chain = base.chain
     WHERE base.series_id = t.series_id AND base.month = t.origin AND reached.month = f.month))"""

# The same for the path `f` of a group's fit `t`.
GROUP_ACTUAL = """(
    SELECT t.origin_value * reached.level / base.level
    FROM group_levels base JOIN group_levels reached ON reached.group_id = base.group_id
    WHERE base.group_id = t.group_id AND base.month = t.origin AND reached.month = f.month)"""

# The fits of the track record: from each origin, the first that was made in time and from sound figures.
COUNTED_FITS = f"""
    SELECT * FROM (
        SELECT c.*, ROW_NUMBER() OVER (PARTITION BY c.series_id, c.model, c.origin ORDER BY c.run_id) AS turn
        FROM fits c
        WHERE c.series_id IN :ids AND c.status = 'done' AND {backdated("c")} = 0
          AND {inputs_state("c")} <> {RETRACTED}) sound
    WHERE turn = 1"""

# Each caveat's word, and when it applies to the fit `t`.
CAVEATS = {
    "ended": "t.stale = 1 OR t.origin < {oldest_current_origin}",
    "inputs changed": f"{inputs_state('t')} <> {INTACT}",
    "short history": "t.short_history = 1",
    "jump": "t.jump = 1",
    "refit failed": f"""EXISTS (
        SELECT 1 FROM fits later
        WHERE later.series_id = t.series_id AND later.model = t.model AND later.run_id > t.run_id
          AND later.status = 'failed' AND {backdated("later")} = 0)""",
}
_STALE = f"CASE WHEN {CAVEATS['ended']} OR {CAVEATS['inputs changed']} THEN 1 ELSE 0 END"
_CAVEATS_WHEN_MADE = {"ended": "t.stale = 1"} | {word: CAVEATS[word] for word in ("short history", "jump")}
# A group that lacks more of its weight than this is not the group that its name promises.
_LEAST_WEIGHT_SHARE = 0.95
_GROUP_CAVEATS = {
    "ended": "t.origin < {oldest_current_origin}",
    "inputs changed": CAVEATS["inputs changed"],
    "short history": CAVEATS["short history"],
    "members missing": f"t.weight_share < {_LEAST_WEIGHT_SHARE}",
}


def _series_and_groups(columns: str, where: str = "TRUE") -> str:
    """The positions `p` of current forecasts, each beside the names of its series or group."""
    return f"""
        SELECT t.source, '' AS group_name, t.city, t.district, t.market, t.origin, {columns},
               t.stale, t.caveat, t.run_id, t.series_id, CAST(NULL AS INTEGER) AS group_id
        FROM latest_fits t CROSS JOIN series_positions p
        WHERE p.id = t.series_id AND p.run_id = t.run_id AND {where}
        UNION ALL
        SELECT t.source, t.group_name, '', '', t.market, t.origin, {columns},
               t.stale, t.caveat, t.run_id, NULL, t.group_id
        FROM latest_group_fits t CROSS JOIN group_positions p
        WHERE p.id = t.group_id AND p.run_id = t.run_id AND {where}"""


def _listed(caveats: dict[str, str]) -> str:
    """The words that apply, joined by commas."""
    words = " || ".join(f"CASE WHEN {when} THEN ', {word}' ELSE '' END" for word, when in caveats.items())
    return f"SUBSTR({words}, 3)"


# A CROSS JOIN makes SQLite read its tables in the order given, which keeps years of old runs unread.
VIEWS = {
    "newest_observations": """
        SELECT o.* FROM observations o
        WHERE NOT EXISTS (
            SELECT 1 FROM observations later
            WHERE later.series_id = o.series_id AND later.measure = o.measure
              AND later.month = o.month AND later.batch_id > o.batch_id)""",
    "prices": """
        SELECT s.source, s.city, s.district, s.market, o.month, o.value, s.unit, o.provisional,
               CAST(NULL AS TEXT) AS chain, s.id AS series_id
        FROM series s JOIN newest_observations o ON o.series_id = s.id AND o.measure = 'price'
        UNION ALL
        SELECT s.source, s.city, s.district, s.market, l.month, l.value, s.unit, 0, l.chain, s.id
        FROM series s JOIN levels l ON l.series_id = s.id""",
    "signals": """
        SELECT s.source, s.kind, s.name, s.city AS region, o.month, o.value, o.provisional, o.known_on
        FROM series s JOIN newest_observations o ON o.series_id = s.id AND o.measure = 'signal'""",
    "revisions": """
        SELECT s.source, s.kind, s.city, s.district, s.market, s.name, o.measure, o.month, o.value,
               o.known_on, o.provisional, o.samples, b.route, b.stored_on, b.import_id, o.batch_id
        FROM series s JOIN observations o ON o.series_id = s.id JOIN batches b ON b.id = o.batch_id""",
    "forecast_history": f"""
        SELECT s.source, s.city, s.district, s.market, t.origin, t.origin_value, f.month, f.horizon,
               f.forecast, f.lo80, f.hi80, f.lo95, f.hi95,
               100 * (f.forecast / t.origin_value - 1) AS change_pct, f.p_fall, f.mom, f.yoy, t.stale,
               t.run_id, t.model, {ACTUAL} AS actual, s.unit, s.id AS series_id,
               {_listed(_CAVEATS_WHEN_MADE)} AS caveat, f.p_fall_10, f.p_fall_20,
               CASE {inputs_state("t")} WHEN {REVISED} THEN 'revised' WHEN {RETRACTED} THEN 'retracted'
                    ELSE 'intact' END AS inputs,
               {backdated("t")} AS backdated
        FROM series s JOIN fits t ON t.series_id = s.id
        JOIN forecasts f ON f.run_id = t.run_id AND f.series_id = t.series_id AND f.model = t.model""",
    "latest_runs": f"""
        SELECT s.id AS series_id,
               (SELECT t.run_id FROM fits t
                WHERE t.series_id = s.id AND t.model = 'recommended' AND t.status = 'done'
                  AND {backdated("t")} = 0
                  AND EXISTS (SELECT 1 FROM observations o
                              WHERE o.series_id = s.id AND o.measure IN ('price', 'mom', 'yoy')
                                AND o.month = t.origin)
                ORDER BY t.run_id DESC LIMIT 1) AS run_id
        FROM series s WHERE s.kind = 'price'""",
    "latest_fits": f"""
        SELECT s.source, s.city, s.district, s.market, t.origin, t.origin_value, s.unit,
               {_STALE} AS stale, {_listed(CAVEATS)} AS caveat, t.run_id, s.id AS series_id
        FROM series s CROSS JOIN fits t
        WHERE t.series_id = s.id AND t.model = 'recommended'
          AND t.run_id = (SELECT r.run_id FROM latest_runs r WHERE r.series_id = s.id)""",
    "latest_forecasts": """
        SELECT t.source, t.city, t.district, t.market, t.origin, t.origin_value, f.month, f.horizon,
               f.forecast, f.lo80, f.hi80, f.lo95, f.hi95,
               100 * (f.forecast / t.origin_value - 1) AS change_pct, f.p_fall, f.mom, f.yoy, t.stale,
               t.unit, t.run_id, t.series_id, t.caveat, f.p_fall_10, f.p_fall_20
        FROM latest_fits t CROSS JOIN forecasts f
        WHERE f.run_id = t.run_id AND f.series_id = t.series_id AND f.model = 'recommended'""",
    "model_outcomes": """
        SELECT t.run_id, s.source, s.city, s.district, s.market, t.model, t.origin, t.status, t.reason,
               s.id AS series_id
        FROM series s JOIN fits t ON t.series_id = s.id""",
    "model_scores": """
        SELECT s.source, s.city, s.district, s.market, c.model, c.horizon, c.origins, c.error,
               c.naive_error, c.error / NULLIF(c.naive_error, 0) AS vs_naive, c.coverage80, c.coverage95,
               c.run_id, s.id AS series_id
        FROM series s JOIN scores c ON c.series_id = s.id""",
    "track_record": """
        SELECT s.source, s.city, s.district, s.market, c.model, c.horizon,
               CAST(c.forecasts AS BIGINT) AS forecasts, c.mape, c.naive_mape,
               1.0 * c.inside80 / c.forecasts AS coverage80, 1.0 * c.inside95 / c.forecasts AS coverage95,
               s.id AS series_id
        FROM series s JOIN records c ON c.series_id = s.id""",
    "selected_features": """
        SELECT f.run_id, s.source, s.city, s.district, s.market, f.kind, f.name, f.region, f.lag,
               f.price_correlation, f.change_correlation, f.kept, f.reason, s.id AS series_id, f.model
        FROM series s JOIN features f ON f.series_id = s.id""",
    "signal_evidence": """
        SELECT e.run_id, s.source, s.city, s.district, s.market, e.origins, e.error_with, e.error_without,
               e.weight, s.id AS series_id, e.model
        FROM series s JOIN evidence e ON e.series_id = s.id""",
    "model_parameters": """
        SELECT p.run_id, s.source, s.city, s.district, s.market, p.model, p.name, p.value,
               s.id AS series_id
        FROM series s JOIN parameters p ON p.series_id = s.id""",
    "data_warnings": """
        SELECT s.source, s.city, s.district, s.market, s.name, f.month, f.problem, f.detail,
               s.id AS series_id
        FROM series s JOIN findings f ON f.series_id = s.id""",
    "source_health": """
        SELECT n.source,
               (SELECT MAX((SELECT MAX(o.month) FROM observations o
                            WHERE o.series_id = s.id AND o.provisional = 0))
                FROM series s WHERE s.source = n.source) AS newest_month,
               COALESCE(
                   (SELECT MAX(c.finished_at) FROM collections c
                    WHERE c.source = n.source AND c.status IN ('ok', 'stale')),
                   (SELECT MAX(i.stored_at) FROM imports i JOIN batches b ON b.import_id = i.id
                    WHERE b.source = n.source)) AS last_success,
               failed.message AS last_error, failed.finished_at AS last_error_at,
               COALESCE(newest.status, 'imported') AS status, newest.message
        FROM (SELECT source FROM series WHERE withdrawn_with = 0 UNION SELECT source FROM collections) n
        LEFT JOIN collections newest ON newest.source = n.source AND newest.run_id = (
            SELECT MAX(c.run_id) FROM collections c WHERE c.source = n.source)
        LEFT JOIN collections failed ON failed.source = n.source AND failed.run_id = (
            SELECT MAX(c.run_id) FROM collections c
            WHERE c.source = n.source AND c.status IN ('failed', 'stale'))""",
    "regions": "SELECT name AS city, pinyin, province, tier FROM cities",
    # A group's forecast is current while that of any series of the same run and panel is.
    "latest_group_fits": f"""
        SELECT t.source, t.name AS group_name, t.market, t.origin, t.origin_value, t.series, t.weight_share,
               CASE WHEN {_GROUP_CAVEATS["ended"]} OR {CAVEATS["inputs changed"]} THEN 1 ELSE 0 END AS stale,
               {_listed(_GROUP_CAVEATS)} AS caveat, t.run_id, t.group_id
        FROM (SELECT g.source, g.name, g.market, c.*,
                     ROW_NUMBER() OVER (PARTITION BY g.source, g.name, g.market ORDER BY c.run_id DESC) AS age
              FROM (SELECT DISTINCT m.run_id, m.panel FROM latest_runs r CROSS JOIN fits m
                    WHERE m.series_id = r.series_id AND m.model = 'recommended' AND m.run_id = r.run_id) live
              CROSS JOIN series_groups g CROSS JOIN group_fits c
              WHERE c.group_id = g.id AND c.run_id = live.run_id AND c.panel = live.panel) t
        WHERE t.age = 1""",
    "group_forecasts": """
        SELECT t.source, t.group_name, t.market, t.origin, f.month, f.horizon, t.series, f.change_pct,
               f.change_lo80, f.change_hi80, f.change_lo95, f.change_hi95, f.mom, f.yoy, f.p_fall,
               f.rising, f.rising_lo80, f.rising_hi80, f.higher, f.higher_lo80, f.higher_hi80,
               t.origin_value, t.weight_share, t.stale, t.caveat, t.run_id, t.group_id
        FROM latest_group_fits t CROSS JOIN group_paths f
        WHERE f.group_id = t.group_id AND f.run_id = t.run_id""",
    "group_history": """
        SELECT t.source, t.group_name, t.market, l.month, l.level, l.mom, l.yoy, l.series, l.rising,
               t.caveat, t.group_id
        FROM latest_group_fits t CROSS JOIN group_levels l
        WHERE l.group_id = t.group_id AND l.month <= t.origin""",
    "group_scores": """
        SELECT t.source, t.group_name, t.market, c.horizon, c.forecasts AS origins, c.error, c.naive_error,
               c.error / NULLIF(c.naive_error, 0) AS vs_naive, c.coverage80, c.coverage95, t.group_id
        FROM latest_group_fits t CROSS JOIN group_errors c WHERE c.group_id = t.group_id""",
    "group_forecast_history": f"""
        SELECT g.source, g.name AS group_name, g.market, t.origin, f.month, f.horizon, f.change_pct,
               f.change_lo80, f.change_hi80, f.change_lo95, f.change_hi95, f.rising,
               100 * ({GROUP_ACTUAL} / t.origin_value - 1) AS actual_pct, t.run_id, t.group_id
        FROM series_groups g JOIN group_fits t ON t.group_id = g.id
        JOIN group_paths f ON f.group_id = t.group_id AND f.run_id = t.run_id""",
    "group_track_record": f"""
        SELECT h.source, h.group_name, h.market, h.horizon, COUNT(*) AS forecasts,
               100 * AVG(ABS((100 + h.change_pct) / (100 + h.actual_pct) - 1)) AS mape,
               100 * AVG(ABS(100 / (100 + h.actual_pct) - 1)) AS naive_mape,
               AVG(CASE WHEN h.actual_pct BETWEEN h.change_lo80 AND h.change_hi80 THEN 1.0 ELSE 0.0 END)
                   AS coverage80,
               AVG(CASE WHEN h.actual_pct BETWEEN h.change_lo95 AND h.change_hi95 THEN 1.0 ELSE 0.0 END)
                   AS coverage95,
               h.group_id
        FROM (SELECT e.group_id, MIN(e.run_id) AS run_id FROM group_fits e
              WHERE {inputs_state("e")} <> {RETRACTED} GROUP BY e.group_id, e.origin) counted
        CROSS JOIN group_forecast_history h
        WHERE h.group_id = counted.group_id AND h.run_id = counted.run_id AND h.actual_pct IS NOT NULL
        GROUP BY h.group_id, h.source, h.group_name, h.market, h.horizon""",
    "market_cycle": _series_and_groups(
        "p.peak_month, p.from_peak_pct, p.months_falling, p.back_to_month, p.p_low_past"
    ),
    "forecast_changes": _series_and_groups(
        """p.previous_origin, p.month, p.forecast_before, p.forecast_now,
           100 * (p.forecast_now / p.forecast_before - 1) AS change_pct, p.surprise_pct,
           100 * (p.forecast_now / p.forecast_before - 1) - p.surprise_pct AS outlook_pct, p.from_backtest""",
        where="p.previous_origin IS NOT NULL",
    ),
}


def views_for(dialect: str) -> dict[str, str]:
    oldest = OLDEST_CURRENT_ORIGIN[dialect]
    return {name: query.replace("{oldest_current_origin}", oldest) for name, query in VIEWS.items()}
