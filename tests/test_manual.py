"""The README's examples run, and the manual's links lead somewhere.

Its `sh` blocks install the project, which `.ci/run` and test_packaging.py do.
"""

import re
import sys
from pathlib import Path

import pytest
from scipy.io import savemat

from bearingflow.datasets.catalogue import catalogue
from bearingflow.datasets.simulator import Rig, simulate
from tests.support.operating import save

ROOT = Path(__file__).parent.parent
README = ROOT / "README.md"


def blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", README.read_text(encoding="utf-8"))


def simulate_cwru(folder):
    """Stand-ins under the official names, since a test downloads nothing."""
    folder.mkdir()
    for entry in catalogue().values():
        if "cwru" in entry["datasets"].split():
            rig = Rig(rate=float(entry["rate"]), rpm=float(entry["rpm"]))
            size, seed = int(entry["size"] or 0), int(entry["load"])
            made = simulate(entry["fault"], rig=rig, specimen=size, severity=2, seed=seed)
            savemat(folder / entry["file"], {entry["channel"]: made.samples})


@pytest.mark.usefixtures("prefect_url")
def test_the_readme_s_examples_run(tmp_path, shell):
    simulate_cwru(tmp_path / "cwru")
    save(simulate("outer", rig=Rig(rpm=1480)), tmp_path / "pump.wav")
    env = {"BEARINGFLOW_CACHE": str(tmp_path / "cache")}
    scripts = [
        text.replace("--dataset cwru", "--dataset cwru --from cwru") for text in blocks("bash")
    ]
    study, untrained = (shell(tmp_path, "bash", "-ec", text, env=env).stdout for text in scripts)
    assert "Version 1 is the champion" in study
    assert re.search(r"data/108\.mat +IR007", study)
    assert (tmp_path / "study/diagnosis.html").exists()
    assert re.search(r"pump\.wav +outer", untrained)
    [example] = blocks("python")
    assert shell(tmp_path, sys.executable, "-c", example).stdout.startswith("IR007 ")


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


@pytest.mark.parametrize("page", [README, *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name)
def test_every_link_leads_somewhere(page):
    links = re.findall(r"\]\(([^)#:]*)#?([\w-]*)\)", page.read_text(encoding="utf-8"))
    for path, anchor in links:
        file = page.parent / path if path else page
        assert file.exists()
        assert not anchor or anchor in anchors(file)
