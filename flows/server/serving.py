"""Registers the deployments and keeps them running. Import this inside `prefect_api`."""

import asyncio
import os
from contextlib import suppress
from uuid import UUID

from prefect import get_client
from prefect.exceptions import TerminationSignal
from prefect.runner import Runner
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from flows.pipeline import collect_flow, forecast_flow, run_flow
from flows.progress import log
from flows.server.api import SERVE_PID
from flows.settings import Settings
from flows.steps.overdue import collection_overdue, refit_overdue
from storage.database import reading

POLL_SECONDS = 3


def serve(settings: Settings, api_url: str) -> None:
    os.environ[SERVE_PID] = str(os.getpid())
    with suppress(KeyboardInterrupt, TerminationSignal):
        asyncio.run(_serve(settings, api_url))


async def _serve(settings: Settings, api_url: str) -> None:
    schedule = settings.schedule
    # One run at a time here, and no limit on the server, where a killed run would hold its slot.
    runner = Runner(name="fangjia", limit=1, query_seconds=POLL_SECONDS, prefetch_seconds=POLL_SECONDS)
    by_module = EntrypointType.MODULE_PATH
    daily = await runner.aadd_flow(
        collect_flow,
        "daily",
        schedule=Cron(schedule.collect, timezone=schedule.timezone),
        parameters={"catch_up": True},
        entrypoint_type=by_module,
    )
    await runner.aadd_flow(
        run_flow,
        "monthly",
        schedule=Cron(schedule.refit, timezone=schedule.timezone),
        entrypoint_type=by_module,
    )
    await runner.aadd_flow(forecast_flow, "manual", entrypoint_type=by_module)
    log.info(f"Serving. The Prefect UI is at {api_url.removesuffix('/api')}")
    log.info(f"  fangjia-collect/daily    {schedule.collect} ({schedule.timezone})")
    log.info(f"  fangjia-run/monthly      {schedule.refit} ({schedule.timezone})")
    log.info("  fangjia-forecast/manual  when triggered")
    log.info(f"Trigger one: PREFECT_API_URL={api_url} prefect deployment run fangjia-run/monthly")
    await _catch_up(settings, daily)
    await runner.start()


async def _catch_up(settings: Settings, daily: UUID) -> None:
    with reading(settings.database()) as connection:
        overdue = collection_overdue(connection, settings) or refit_overdue(connection, settings)
    if overdue:
        log.info("Work is overdue, so it starts now.")
        async with get_client() as client:
            await client.create_flow_run_from_deployment(daily)
