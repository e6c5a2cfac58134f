"""The Prefect server that a command starts takes only those who have its password."""

import os
import shutil
import stat
import sys

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from bearingflow.flows.server import PASSWORD_FILE, how_to_open, prefect_server


def test_the_server_of_a_run_asks_for_its_password(prefect_url):
    flows = f"{prefect_url}/flows/filter"
    assert httpx.post(flows).status_code == 401
    assert httpx.post(flows, auth=("bearingflow", "")).status_code == 401
    login = tuple(os.environ["PREFECT_API_AUTH_STRING"].split(":"))
    assert httpx.post(flows, auth=login).status_code == 200


def test_another_s_server_is_named_without_any_password(tmp_path, monkeypatch):
    monkeypatch.setenv("PREFECT_API_URL", "http://team:secret@127.0.0.1:4200/api")
    monkeypatch.setenv("PREFECT_API_AUTH_STRING", "team:secret")
    (tmp_path / PASSWORD_FILE).write_text("bearingflow:left-from-before")
    assert how_to_open(tmp_path) == "http://127.0.0.1:4200"


@pytest.mark.integration
def test_the_printed_link_opens_the_schedule_s_ui(tmp_path, monkeypatch):
    for name in ("PREFECT_API_URL", "PREFECT_API_AUTH_STRING"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "client"))
    with prefect_server(tmp_path, ephemeral=False) as ready, sync_playwright() as playwright:
        ready()
        file, api = tmp_path / PASSWORD_FILE, os.environ["PREFECT_API_URL"]
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        assert httpx.post(f"{api}/flows/filter").status_code == 401
        logged = how_to_open(tmp_path)
        assert str(file) in logged
        assert file.read_text().strip() not in logged

        offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        page = browser.new_page()
        page.goto(api.removesuffix("/api"))
        expect(page.locator("input[type=password]")).to_be_visible(timeout=60_000)
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        page.goto(how_to_open(tmp_path))
        expect(page.get_by_role("link", name="Deployments")).to_be_visible(timeout=60_000)
        assert "#" not in page.url
