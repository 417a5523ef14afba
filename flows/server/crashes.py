"""Tells Prefect of runs whose process was killed, which it would show as running for good."""

from collections.abc import Collection
from uuid import UUID

from prefect import get_client
from prefect.client.schemas import filters
from prefect.client.schemas.objects import StateType
from prefect.states import Crashed

UNDER_WAY = [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING]


def mark_crashed(flow_run_ids: Collection[str] | None) -> None:
    """Of these flow runs, or of all, mark those still under way as crashed, and their tasks too."""
    wanted = filters.FlowRunFilter(
        id=None if flow_run_ids is None else filters.FlowRunFilterId(any_=list(map(UUID, flow_run_ids))),
        state=filters.FlowRunFilterState(type=filters.FlowRunFilterStateType(any_=UNDER_WAY)),
    )
    message = "Its process was killed."
    with get_client(sync_client=True) as client:
        for task_run in client.read_task_runs(flow_run_filter=wanted):
            if task_run.state_type in UNDER_WAY:
                client.set_task_run_state(task_run.id, Crashed(message=message), force=True)
        for flow_run in client.read_flow_runs(flow_run_filter=wanted):
            client.set_flow_run_state(flow_run.id, Crashed(message=message), force=True)
