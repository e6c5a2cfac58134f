"""The public data sets, fetched from a server on loopback that stands in for the publishers."""

import shutil
from functools import partial
from hashlib import sha256
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import numpy as np
import pytest
from scipy.io import savemat

from bearingflow import BearingflowError, datasets, load
from bearingflow.datasets import DATASETS, fetch
from bearingflow.datasets.catalogue import catalogue


class Publisher(SimpleHTTPRequestHandler):
    def copyfile(self, source, destination):
        destination.write(source.read(self.server.most))

    def log_message(self, *_):
        pass


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A catalogue of two small files, and the server that holds them in `site.folder`."""
    folder = tmp_path / "site"
    folder.mkdir()
    with HTTPServer(("127.0.0.1", 0), partial(Publisher, directory=folder)) as server:
        server.folder, server.most, entries = folder, -1, {}
        for name in ("97.mat", "105.mat"):
            entry = catalogue()[name]
            savemat(folder / name, {entry["channel"]: np.random.default_rng(0).random(500)})
            entries[name] = entry | {
                "sha256": sha256((folder / name).read_bytes()).hexdigest(),
                "url": f"http://127.0.0.1:{server.server_port}/{name}",
            }
        monkeypatch.setattr(datasets, "catalogue", lambda: entries)
        monkeypatch.setenv("BEARINGFLOW_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_the_catalogue_holds_every_data_set_whole():
    sets = [name for entry in catalogue().values() for name in entry["datasets"].split()]
    counts = {"cwru": 40, "cwru-48k": 40, "cwru-fan": 35, "mfpt": 17, "hit": 21}
    assert {name: sets.count(name) for name in DATASETS} == counts
    for entry in catalogue().values():
        assert entry["url"].startswith("https://")
        assert entry["url"].endswith(f"/{entry['file']}")
        assert len(bytes.fromhex(entry["sha256"])) == 32


def test_a_download_is_ready_to_load_and_is_cached(site):
    folder = fetch("cwru")
    assert [(r.label, r.rate) for r in load(folder)] == [("healthy", 48000), ("IR007", 12000)]
    shutil.rmtree(site.folder)
    assert fetch("cwru") == folder


def test_a_damaged_cache_is_downloaded_again(site):
    (fetch("cwru") / "97.mat").write_text("damaged")
    assert (fetch("cwru") / "97.mat").read_bytes() == (site.folder / "97.mat").read_bytes()


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [
        (lambda site: (site.folder / "97.mat").unlink(), "404"),
        (lambda site: (site.folder / "97.mat").write_text("<html>Moved</html>"), "checksum"),
        (lambda site: setattr(site, "most", 2000), "broke off"),
    ],
)
def test_a_failed_download_keeps_nothing_and_names_the_way_out(site, tmp_path, mishap, cause):
    mishap(site)
    with pytest.raises(BearingflowError, match=f"97.mat: .*{cause}.*--from FOLDER"):
        fetch("cwru")
    assert not [file for file in (tmp_path / "cache").rglob("*") if file.is_file()]


def test_a_local_copy_needs_no_server_and_says_when_it_was_altered(site, tmp_path, caplog):
    local = tmp_path / "mine"
    shutil.move(site.folder, local / "below")
    assert len(list(load(fetch("cwru", local=local)))) == 2
    assert not caplog.text
    savemat(local / "below/105.mat", {"X105_DE_time": np.random.default_rng(1).random(99)})
    assert len(list(load(fetch("cwru", local=local)))[1].samples) == 99
    assert "105.mat, differ from the published checksums" in caplog.text
    (local / "below/105.mat").write_text("<html>Moved</html>")
    with pytest.raises(BearingflowError, match=r"105\.mat: cannot be read"):
        fetch("cwru", local=local)
    (local / "below/105.mat").unlink()
    with pytest.raises(BearingflowError, match=r"lacks 1 of the 2 files of cwru: 105\.mat"):
        fetch("cwru", local=local)


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(BearingflowError, match="Did you mean 'mfpt'"):
        fetch("mftp")
