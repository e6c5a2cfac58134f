"""Reading a model version from an MLflow server by its REST API, without MLflow's client."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import requests
from requests.auth import HTTPBasicAuth

from bearingflow.errors import BearingflowError
from bearingflow.tasks.servers.network import Unreachable, public

TIMEOUT_SECONDS = 5
# The location of files that the server itself hands out, as the team stack's does.
SERVED = "mlflow-artifacts:"


class NotAdmitted(BearingflowError):
    """The server wants credentials of a kind that only MLflow's client knows how to give."""


def read_version(server: str, name: str, number_or_alias: str) -> dict[str, Any] | None:
    """A model version's `number`, `run_id`, `location` and `tags`."""
    if number_or_alias.isdecimal():
        found = _ask(server, "mlflow/model-versions/get", name=name, version=number_or_alias)
    else:
        found = _ask(server, "mlflow/registered-models/alias", name=name, alias=number_or_alias)
    if not found:
        return None
    version = found["model_version"]
    number = version["version"]
    files = _ask(server, "mlflow/model-versions/get-download-uri", name=name, version=number)
    return files and {
        "number": number,
        "run_id": version.get("run_id", ""),
        "location": files["artifact_uri"],
        "tags": {tag["key"]: tag.get("value", "") for tag in version.get("tags", [])},
    }


def download(server: str, location: str, folder: Path) -> None:
    """Copy all that lies under a `SERVED` location into `folder`."""
    path = urlsplit(location).path.strip("/")
    listed = _ask(server, "mlflow-artifacts/artifacts", path=path) or {}
    folder.mkdir(exist_ok=True)
    for item in listed.get("files", []):
        name = item["path"]
        if name != Path(name).name or name in ("", ".."):
            raise BearingflowError(f"The MLflow server lists {name!r}, which is no file's name.")
        if item.get("is_dir"):
            download(server, f"{location}/{name}", folder / name)
        else:
            answer = _get(server, f"mlflow-artifacts/artifacts/{quote(f'{path}/{name}')}")
            if not answer.ok:
                raise BearingflowError(f"The MLflow server has lost {path}/{name}.")
            (folder / name).write_bytes(answer.content)


def _ask(server: str, endpoint: str, **query: str) -> Any:
    """The answer's JSON, or None if there is no such thing."""
    answer = _get(server, endpoint, **query)
    try:
        content = answer.json()
    except ValueError:
        raise NotAdmitted(f"{public(server)} does not answer as an MLflow server does.") from None
    if answer.ok:
        return content
    # An alias that is not set gives the second of these.
    if content.get("error_code") in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
        return None
    raise NotAdmitted(f"The MLflow server at {public(server)} answers {answer.status_code}.")


def _get(server: str, endpoint: str, **query: str) -> requests.Response:
    """With the credentials of the variables that MLflow documents."""
    user, password, token, certificate = (
        os.environ.get(f"MLFLOW_TRACKING_{name}", "")
        for name in ("USERNAME", "PASSWORD", "TOKEN", "SERVER_CERT_PATH")
    )
    subject = f"The MLflow server at {public(server)}"
    try:
        answer = requests.get(
            f"{server.rstrip('/')}/api/2.0/{endpoint}",
            query,
            auth=HTTPBasicAuth(user.encode(), password.encode()) if user else None,
            headers={"Authorization": f"Bearer {token}"} if token else None,
            verify=certificate or True,
            timeout=TIMEOUT_SECONDS,
        )
    except requests.exceptions.SSLError:
        raise NotAdmitted(f"{subject} has a certificate that is not trusted.") from None
    except requests.RequestException:
        raise Unreachable(f"{subject} does not answer.") from None
    if answer.status_code >= 500 or answer.status_code == 429:
        raise Unreachable(f"{subject} answers {answer.status_code} {answer.reason}.")
    if answer.status_code in (401, 403):
        raise NotAdmitted(f"{subject} answers {answer.status_code} {answer.reason}.")
    return answer
