import pytest

from bearingflow.tasks.monitoring import judgements
from bearingflow.tasks.monitoring.reporting.page import page_of, refresh
from bearingflow.tasks.monitoring.status import statuses
from tests.support.pages import open_flawless
from tests.support.site import Site

NAMES = ["<b>pump & co", "驱动端深沟球轴承" * 4, "W" * 60, "{{ 7 * 7 }}"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Site.make(tmp_path_factory.mktemp("fleet") / "plant")
    site.list("machine,rpm,bearing,unit,scale\n" + "".join(f"{n},1480,6309,g,50\n" for n in NAMES))
    site.drop(NAMES[0], range(10))
    site.drop(NAMES[1], range(10))
    for day in range(10, 18):
        site.drop(NAMES[1], [day], "outer", severity=1.3 ** (day - 10))
    site.drop(NAMES[2], [0], seconds=0.1)
    site.look()
    with site.fleet() as fleet:
        refresh(fleet, statuses(fleet))
    return site


@pytest.mark.parametrize(("width", "media"), [(1280, "screen"), (390, "screen"), (720, "print")])
def test_the_page_reads_on_a_desk_on_a_phone_and_in_print(site, page, width, media):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(media=media)
    open_flawless(page, page_of(site.project))
    rows = page.locator("#fleet tr:has(td)").all_inner_texts()
    assert [
        name in row for name, row in zip([NAMES[1], *NAMES[2:], NAMES[0]], rows, strict=True)
    ] == [True] * 4
    for words in ("danger", "outer", "Act now", "doubling in about"):
        assert words in rows[0]
    assert page.locator("#m1 svg").count() == 4


def test_a_repair_shows_on_the_page_at_once(tmp_path):
    site = Site.make(tmp_path / "plant")
    site.drop("pump", [0], "outer")
    site.look()
    with site.fleet() as fleet:
        refresh(fleet, statuses(fleet))
        assert "1 of 2 machines needs attention" in page_of(site.project).read_text("utf-8")
        judgements.repaired(fleet, "pump")
    assert "No machine is in alarm" in page_of(site.project).read_text("utf-8")
