"""Recognising a model that has been fitted again, so that a rollback is not undone."""

import json
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.recfunctions import repack_fields

from bearingflow.models.storage import OBJECTS


def hash_of(folder: Path) -> str:
    """The hash of a saved model. It is the same for the same model, in any clone."""
    digest = sha256()
    for file in sorted(folder.glob("*")):
        digest.update(_objects(file) if file.name == OBJECTS else file.read_bytes())
    return digest.hexdigest()[:32]


def _objects(file: Path) -> bytes:
    """The content of a skops archive, without what differs each time that it is written.

    That is the zip's dates, the objects' addresses in memory, which also name the members, and
    the padding between the fields of a tree's nodes.
    """
    with np.load(file) as archive:

        def settled(node: dict[str, Any]) -> dict[str, Any]:
            node.pop("__id__", None)
            if isinstance(node.get("file"), str):
                member = archive[node["file"]]
                content = member if isinstance(member, bytes) else repack_fields(member).tobytes()
                node["file"] = sha256(content).hexdigest()
            return node

        return json.dumps(json.loads(archive["schema.json"], object_hook=settled)).encode()
