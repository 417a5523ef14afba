"""Keeps the deployments running. Import this inside `prefect_api`."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress

from prefect import get_client
from prefect.client.schemas.schedules import CronSchedule
from prefect.exceptions import TerminationSignal
from prefect.runner import Runner

from flows.pipeline import collect_flow, forecast_flow, run_flow
from flows.progress import log
from flows.run import close_killed_runs
from flows.server.crashes import mark_crashed
from flows.server.deployments import DAILY, MANUAL, MONTHLY, Plan, describe_schedule, is_paused, register
from flows.settings import SERVED_WITH, Settings
from flows.steps.overdue import collection_overdue, refit_overdue
from storage.database import reading, run_lock

POLL_SECONDS = 3
# Is told, once the deployments are registered, when each will run.
Announce = Callable[[dict[str, str]], None]


def serve(settings: Settings, is_own_server: bool, announce: Announce) -> None:
    os.environ[SERVED_WITH] = settings.for_recording()
    with suppress(KeyboardInterrupt, TerminationSignal):
        _close_killed_runs(settings, is_own_server)
        asyncio.run(_serve(settings, announce))


def _close_killed_runs(settings: Settings, is_own_server: bool) -> None:
    engine = settings.database()
    with run_lock(engine) as nobody_is_running:
        if nobody_is_running:
            killed = close_killed_runs(settings, engine)
            # Nothing is under way on a server that has just started, not even a run that we never recorded.
            if is_own_server or killed:
                mark_crashed(None if is_own_server else killed)


async def _serve(settings: Settings, announce: Announce) -> None:
    # One run at a time here, and no limit on the server, where a killed run would hold its slot.
    # Stopping pauses nothing, so that a pause is always the user's.
    runner = Runner(
        name="fangjia",
        limit=1,
        query_seconds=POLL_SECONDS,
        prefetch_seconds=POLL_SECONDS,
        pause_on_shutdown=False,
    )
    times, zone = settings.schedule, settings.schedule.timezone
    plans = [
        Plan(DAILY, collect_flow, CronSchedule(cron=times.collect, timezone=zone), {"catch_up": True}),
        Plan(MONTHLY, run_flow, CronSchedule(cron=times.refit, timezone=zone)),
        Plan(MANUAL, forecast_flow),
    ]
    for plan in plans:
        await register(runner, plan)
    paused = [name for name in (DAILY, MONTHLY) if is_paused(name)]
    if overdue := _overdue(settings, paused):
        log.info(f"Work is overdue, so {overdue} starts now.")
        async with get_client() as client:
            await client.create_flow_run_from_deployment((await client.read_deployment_by_name(overdue)).id)
    announce(
        {plan.name: describe_schedule(plan.schedule) + ", paused" * (plan.name in paused) for plan in plans}
    )
    await runner.start()


def _overdue(settings: Settings, paused: list[str]) -> str | None:
    """The deployment that makes up for what was missed, if anything was that is not paused."""
    with reading(settings.database()) as connection:
        collection = DAILY not in paused and collection_overdue(connection, settings)
        refit = MONTHLY not in paused and refit_overdue(connection, settings)
    if refit and DAILY in paused:
        return MONTHLY
    return DAILY if collection or refit else None
