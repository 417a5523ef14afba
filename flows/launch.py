"""Runs a flow here and now, as the commands do."""

import signal
import sys
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

from flows.errors import PrefectError
from flows.head_start import HeadStart
from flows.run import Run, record_false_start, settings_for_run
from flows.server.api import prefect_api
from flows.settings import Settings
from flows.steps.intake.simulated import simulate_and_refit
from flows.steps.refitting import Refit, refit


@dataclass
class Launch:
    """What a command and its flow hand each other, which Prefect's parameters and states cannot hold."""

    head_start: HeadStart[Refit] | None = None
    run: Run | None = None

    def perform(self, flow_name: str, parameters: dict[str, Any]) -> None:
        """Raises whatever ended the run early. `run` tells how far it got."""
        # Bad settings or a newer database need not wait for Prefect to start.
        settings = settings_for_run(flow_name)
        current_launch.set(self)
        # Prefect passes the signal on once the flow has ended. By default that would lose its last states.
        signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))

        def begin_fitting() -> None:
            if fitting := first_fitting(flow_name, settings, parameters):
                self.head_start = HeadStart(fitting)

        try:
            with prefect_api(settings, before_starting=begin_fitting):
                from flows.pipeline import call_flow

                call_flow(flow_name, parameters)
        except PrefectError as error:
            if self.run is None:
                record_false_start(flow_name, "", error)
            raise
        finally:
            if self.head_start:
                self.head_start.close()


current_launch: ContextVar[Launch | None] = ContextVar("launch", default=None)


def first_fitting(
    flow_name: str, settings: Settings, parameters: dict[str, Any]
) -> Callable[[], Refit] | None:
    """The fitting that a flow begins with. One that collects first has none."""
    if flow_name == "demo":
        return partial(simulate_and_refit, settings)
    if flow_name == "forecast":
        chosen = (parameters[name] for name in ("sources", "regions", "models"))
        return partial(refit, settings.with_horizon(parameters["horizon"]), *chosen)
    return None
