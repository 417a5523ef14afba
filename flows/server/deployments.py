"""The three deployments. Their times come from the settings; a pause and other edits in the UI hold."""

from dataclasses import dataclass
from datetime import UTC
from importlib.metadata import version
from typing import Any

from prefect import Flow, get_client
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas import filters
from prefect.client.schemas.objects import StateType
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.schedules import Cron
from prefect.types import DateTime
from prefect.types.entrypoint import EntrypointType

from flows.progress import log

DAILY, MONTHLY, MANUAL = "fangjia-collect/daily", "fangjia-run/monthly", "fangjia-forecast/manual"
# Begins each deployment's version. One without it is from 0.1.0, which paused them all whenever it stopped.
VERSION_PREFIX = "fangjia "


@dataclass(frozen=True)
class Plan:
    name: str
    flow: Flow[..., Any]
    schedule: CronSchedule | None = None
    parameters: dict[str, Any] | None = None


def is_paused(name: str) -> bool:
    """Whether a deployment, or its every schedule, has been switched off."""
    with get_client(sync_client=True) as client:
        try:
            deployment = client.read_deployment_by_name(name)
        except ObjectNotFound:
            return False
    return deployment.paused or not any(each.active for each in deployment.schedules)


async def register(runner: Runner, plan: Plan) -> None:
    options: dict[str, Any] = {"parameters": plan.parameters}
    active = True
    async with get_client() as client:
        if earlier := await _read(client, plan.name):
            options = _edits_to_keep(earlier)
            active = _is_schedule_active(earlier, plan)
            _say_what_is_overridden(earlier, plan)
            await _clear_schedules(client, earlier)
    due = plan.schedule
    await runner.aadd_flow(
        plan.flow,
        plan.name.partition("/")[2],
        schedule=Cron(due.cron, timezone=due.timezone, active=active) if due else None,
        version=VERSION_PREFIX + version("fangjia"),
        entrypoint_type=EntrypointType.MODULE_PATH,
        **options,
    )


async def _read(client: PrefectClient, name: str) -> DeploymentResponse | None:
    try:
        return await client.read_deployment_by_name(name)
    except ObjectNotFound:
        return None


def _edits_to_keep(earlier: DeploymentResponse) -> dict[str, Any]:
    kept: dict[str, Any] = {"parameters": earlier.parameters, "tags": earlier.tags}
    if (earlier.version or "").startswith(VERSION_PREFIX):
        kept |= {"paused": earlier.paused, "description": earlier.description}
    return kept


def _is_schedule_active(earlier: DeploymentResponse, plan: Plan) -> bool:
    """The switch of our schedule or, if its time has changed here or there, of those in its place."""
    ours = [each for each in earlier.schedules if each.schedule == plan.schedule] or earlier.schedules
    return not ours or any(each.active for each in ours)


def _say_what_is_overridden(earlier: DeploymentResponse, plan: Plan) -> None:
    times = [each.schedule for each in earlier.schedules]
    if times != ([plan.schedule] if plan.schedule else []):
        before = " and ".join(map(describe_schedule, times)) or "no schedule"
        log.warning(
            f"{plan.name}: the settings say {describe_schedule(plan.schedule)}, in place of {before}."
        )
    if any(each.parameters for each in earlier.schedules):
        log.warning(f"{plan.name}: a schedule's own parameters are dropped. Set them on the deployment.")
    if earlier.job_variables or earlier.global_concurrency_limit:
        log.warning(f"{plan.name}: its job variables and concurrency limit are dropped.")


def describe_schedule(schedule: object) -> str:
    if isinstance(schedule, CronSchedule):
        return f"{schedule.cron} ({schedule.timezone or 'UTC'})"
    return "when triggered" if schedule is None else "a schedule that is not cron"


async def _clear_schedules(client: PrefectClient, earlier: DeploymentResponse) -> None:
    """Drop the schedules, and the runs that they missed, which one catch-up replaces."""
    for each in earlier.schedules:
        await client.delete_deployment_schedule(earlier.id, each.id)
    missed = filters.FlowRunFilter(
        deployment_id=filters.FlowRunFilterDeploymentId(any_=[earlier.id]),
        state=filters.FlowRunFilterState(type=filters.FlowRunFilterStateType(any_=[StateType.SCHEDULED])),
        expected_start_time=filters.FlowRunFilterExpectedStartTime(before_=DateTime.now(UTC)),
    )
    for flow_run in await client.read_flow_runs(flow_run_filter=missed):
        if flow_run.auto_scheduled and not flow_run.run_count:
            await client.delete_flow_run(flow_run.id)
