"""What is late, worked out from our own tables: Prefect forgets the runs that it missed."""

from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
from sqlalchemy import Connection

from flows.settings import Settings
from ingest.errors import InputError
from models.panel import month_name, month_number
from storage.runs import any_inputs_changed, last_collection, oldest_overtaken_origin

# A month's figures are out by the end of the next, so the newest is never more than two months old.
OLDEST_FRESH_MONTHS = 2
# These publish January together with February.
WITHOUT_JANUARY = {"nbs_portal"}


def months_before(day: date, count: int) -> str:
    return month_name(month_number(f"{day:%Y-%m}") - count)


def is_stale(newest_month: str, today: date, source: str = "") -> bool:
    waits_for_february = source in WITHOUT_JANUARY and newest_month.endswith("-12")
    return newest_month < months_before(today, OLDEST_FRESH_MONTHS + waits_for_february)


def last_due(cron: str, settings: Settings) -> datetime:
    now = settings.now().astimezone(ZoneInfo(settings.schedule.timezone))
    return next(CronSim(cron, now, reverse=True))


def refit_day(settings: Settings) -> int:
    """The day of the month on which the schedule first refits."""
    start = settings.now().replace(day=1, hour=0, minute=0, second=0, tzinfo=None)
    check_schedule(settings)
    return next(CronSim(settings.schedule.refit, start - timedelta(seconds=1))).day


def check_schedule(settings: Settings) -> None:
    for name in ("collect", "refit"):
        try:
            last_due(getattr(settings.schedule, name), settings)
        except (CronSimError, StopIteration) as error:
            raise InputError(
                f"Setting schedule.{name} is no cron schedule, such as '0 11 20 * *'. {error}"
            ) from None
        except (ZoneInfoNotFoundError, ValueError):
            raise InputError("Setting schedule.timezone is no time zone, such as Asia/Shanghai.") from None


def collection_overdue(connection: Connection, settings: Settings) -> bool:
    last = last_collection(connection)
    return last is None or datetime.fromisoformat(last) < last_due(settings.schedule.collect, settings)


def refit_overdue(connection: Connection, settings: Settings) -> bool:
    """Whether a forecast's inputs have changed, or the last scheduled refit has left a month uncovered."""
    origin = oldest_overtaken_origin(connection)
    due = months_before(last_due(settings.schedule.refit, settings), 1)
    return (origin is not None and origin < due) or any_inputs_changed(connection)
