"""Prefect flows and their deployments."""

import bearingflow.tasks  # noqa: F401  (turns telemetry off before Prefect is imported)
from bearingflow.flows.prefect_internals import quieten_events

quieten_events()  # here, since a scheduled run's process imports only its flow
