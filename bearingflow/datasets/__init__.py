"""The public data sets, from their publishers or from a local copy of the official files."""

import logging
import os
import shutil
from hashlib import file_digest, sha256
from pathlib import Path
from typing import NamedTuple

from bearingflow.datasets.catalogue import catalogue, table_of
from bearingflow.errors import BearingflowError, refuse, suggest
from bearingflow.files import replacing

logger = logging.getLogger(__name__)


class Dataset(NamedTuple):
    summary: str
    terms: str


_CWRU = (
    "Published by the Case Western Reserve University Bearing Data Center, which states no "
    "licence. Credit it, and ask it before you pass the files on."
)
DATASETS = {
    "cwru": Dataset("CWRU drive end at 12 kHz: 10 classes at 4 loads", _CWRU),
    "cwru-48k": Dataset("CWRU drive end at 48 kHz: 10 classes at 4 loads", _CWRU),
    "cwru-fan": Dataset("CWRU fan end at 12 kHz: 9 fault classes at 4 loads", _CWRU),
    "mfpt": Dataset(
        "MFPT: healthy, and inner and outer faults at 7 loads",
        "Recorded by Eric Bechhoefer for the Society for Machinery Failure Prevention Technology. "
        "Licence CC BY-NC-SA 4.0: give credit, no commercial use, share alike.",
    ),
    "hit": Dataset(
        "HIT-SM SpectraQuest: 7 classes at 3 speeds",
        "Published by the Harbin Institute of Technology, free for use in bearing fault "
        "classification. Credit it.",
    ),
}


def fetch(name: str, *, local: Path | None = None) -> Path:
    """A cached folder with the data set's files and their `recordings.csv`.

    The files are downloaded and checked against their SHA-256, or else taken from anywhere below
    `local`. `BEARINGFLOW_CACHE` moves the cache.
    """
    import pandas as pd
    import pooch

    from bearingflow.data.tables.spreadsheet import write_csv

    if name not in DATASETS:
        raise BearingflowError(f"Unknown data set {name!r}. {suggest(name, DATASETS)}")
    entries = [entry for entry in catalogue().values() if name in entry["datasets"].split()]
    folder = Path(os.environ.get("BEARINGFLOW_CACHE") or pooch.os_cache("bearingflow")) / name
    if local is None:
        _download(name, entries, folder)
    else:
        # Apart from the downloads, so that an altered copy never passes for the published file.
        folder = folder.with_name(f"{name}-{sha256(bytes(local.resolve())).hexdigest()[:12]}")
        _copy(name, entries, local, folder)
    rows = table_of((entry["file"], entry) for entry in entries)
    write_csv(pd.DataFrame(rows), folder / "recordings.csv")
    return folder


def _download(name: str, entries: list[dict[str, str]], folder: Path) -> None:
    import pooch

    from bearingflow.progress import track

    pooch.get_logger().setLevel(logging.WARNING)
    for entry in track(entries, f"Downloading {name}", len(entries)):
        try:
            pooch.retrieve(entry["url"], f"sha256:{entry['sha256']}", entry["file"], folder)
        except (OSError, ValueError) as error:
            raise BearingflowError(
                f"Cannot download {entry['url']}: {_cause(error)}. Nothing of it was kept. "
                f"To use a local copy of the official files, add --from FOLDER to --dataset {name}."
            ) from error


def _cause(error: Exception) -> str:
    from requests import HTTPError, RequestException

    if isinstance(error, HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, RequestException):
        return "the connection failed or broke off"
    if isinstance(error, ValueError):
        return "what came has another checksum, as a web page or a part of the file would"
    return str(error)


def _copy(name: str, entries: list[dict[str, str]], local: Path, folder: Path) -> None:
    from bearingflow.data.reading import read
    from bearingflow.readers import files_in

    if not local.is_dir():
        raise BearingflowError(f"{local}: no such folder.")
    # Of several files with one name, the shallowest wins, and one in a folder of the set's name.
    ranked = sorted(files_in(local), key=lambda file: (file.parent.name == name, -len(file.parts)))
    files = {file.name.lower(): file for file in ranked}
    if lacking := [entry["file"] for entry in entries if entry["file"].lower() not in files]:
        raise BearingflowError(
            f"{local} lacks {len(lacking)} of the {len(entries)} files of {name}: "
            f"{', '.join(lacking)}. To use only those that it has, leave out --dataset."
        )
    altered, problems = [], []
    for entry in entries:
        file = files[entry["file"].lower()]
        try:
            read(file, rate=float(entry["rate"]), channel=entry["channel"])
        except BearingflowError as error:
            problems.append(str(error))
            continue
        with file.open("rb") as stream:
            if file_digest(stream, "sha256").hexdigest() != entry["sha256"]:
                altered.append(entry["file"])
    refuse(problems)
    if altered:
        logger.warning(
            "%d of the %d files in %s, such as %s, differ from the published checksums. "
            "They can be read and are used as they are.",
            *(len(altered), len(entries), local, altered[0]),
        )
    for entry in entries:
        with replacing(folder / entry["file"]) as draft:
            shutil.copyfile(files[entry["file"].lower()], draft)
