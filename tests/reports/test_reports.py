import re
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect, sync_playwright

import bearingflow as bf
from bearingflow.data.corpus import prepare
from bearingflow.datasets.simulator import FAULTS, simulate
from bearingflow.models.experiment import steps
from bearingflow.models.experiment.outcome import Outcome
from bearingflow.reports import diagnosis, evidence
from bearingflow.reports.comparison import write_plots
from bearingflow.reports.drawing.lettering import ems, wrap
from bearingflow.reports.embedding import embed
from bearingflow.settings import Settings
from bearingflow.signals.evidence import examine
from bearingflow.tasks.project.folder import Project
from bearingflow.tasks.stages.reporting import write_report

LABELS = [
    "healthy",
    "驱动端深沟球轴承内圈故障电火花加工单点损伤直径零点一八毫米",
    "Outer race spall at six o'clock in the load zone of the drive-end bearing",
    "<script>alert(1)</script>",
    "W" * 60,
    "=1+1",
    "{{ 7 * 7 }} & </svg>",
    "внутреннее кольцо",
    "007",
    "$a_b$",
]

# Text that leaves its picture or its table's frame, and text that lies on other text.
FLAWS = """() => {
  const flaws = [], box = element => element.getBoundingClientRect();
  for (const svg of document.querySelectorAll("svg")) {
    const frame = box(svg), texts = [...svg.querySelectorAll("text")].filter(t => t.textContent);
    texts.forEach((text, n) => {
      const a = box(text);
      if (Math.max(frame.left - a.left, a.right - frame.right, frame.top - a.top,
                   a.bottom - frame.bottom) > 2) flaws.push(`cut off: ${text.textContent}`);
      for (const other of texts.slice(0, n)) {
        const b = box(other);
        if (Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
            && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3)
          flaws.push(`${text.textContent} lies on ${other.textContent}`);
      }
    });
  }
  for (const part of document.querySelectorAll("html, section, .scroll"))
    if (part.scrollWidth > part.clientWidth + 1) flaws.push(`too wide: ${part.textContent}`);
  return flaws;
}"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH.")
    # The second also holds for what no page asks for: the browser's own updates and checks.
    flags = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def page(browser):
    """A page that reaches only files and loopback. Asking for more fails the test."""
    outside = []
    with browser.new_context(viewport={"width": 1600, "height": 1000}) as context:
        context.route(
            lambda url: not url.startswith(("file:", "http://127.0.0.1:")),
            lambda route: (outside.append(route.request.url), route.abort()),
        )
        yield context.new_page()
    assert outside == []


def open_flawless(page, file):
    page.goto(file.as_uri())
    assert page.evaluate(FLAWS) == []
    assert page.locator("script, [src], link").count() == 0


def rig(load, labels=FAULTS, seconds=4):
    """A recording for each label. Past the fourth, the faults repeat on other specimens."""
    faults = ["healthy", *FAULTS[1:] * 3]
    recordings = (
        simulate(fault, load=load, specimen=n, seconds=seconds) for n, fault in enumerate(faults)
    )
    return [replace(r, label=label) for r, label in zip(recordings, labels, strict=False)]


def report(folder, recordings, **given):
    settings = Settings.parse(given, "test")
    corpus = prepare(recordings, 12000)
    segments = steps.segment(corpus, settings)
    pretrained = steps.pretrain(segments.source, settings)
    finetuned = steps.finetune(pretrained.model, segments.source, segments.target, settings)
    (folder / "data.dvc").write_text("outs: [{md5: 0123abc.dir}]")
    (folder / "params.yaml").write_text("seed: 0  # <b>")
    write_report(Project(folder), Outcome(settings, corpus, segments, pretrained, finetuned))
    return folder / "results/report.html"


def sections(file):
    return set(re.findall(r'<section[^>]* id="(\w+)"', file.read_text())) - {"warnings"}


ACROSS = {"source": {"load": 0}, "target": {"load": 3}}
ALWAYS = {"tsne", "confusion", "classes", "conditions", "search", "data", "reproduce"}


def test_the_demo_report_says_what_the_project_holds(page, trained):
    open_flawless(page, trained / "results/report.html")
    project = Project(trained)
    score = pd.read_json(trained / "results/metrics.json", typ="series")["balanced_accuracy"]
    expect(page.locator(".lead")).to_contain_text(re.compile(f"{score:.1%}.*simulated"))
    expect(page.locator("#reproduce")).to_contain_text(project.data_hash())
    expect(page.locator("#reproduce")).to_contain_text(project.commit())
    expect(page.locator("#classes td:first-child")).to_have_text(sorted(FAULTS))


def test_awkward_labels_stay_whole_and_stay_text_in_the_run_report(page, tmp_path):
    model = {"name": "broad", "trials": 3}
    open_flawless(page, report(tmp_path, rig(0, LABELS) + rig(3, LABELS), model=model, **ACROSS))
    expect(page.locator("#classes td:first-child")).to_have_text(sorted(LABELS))
    assert page.locator("#search svg").count() >= 1
    for file in (tmp_path / "results/plots").iterdir():
        ElementTree.parse(file)


def test_awkward_labels_stay_whole_and_stay_text_in_the_diagnosis_report(page, tmp_path):
    recordings = rig(0, LABELS)
    model = bf.fit(recordings)
    mixed = replace(recordings[1], samples=np.concatenate([r.samples for r in recordings]))
    named = [replace(r, path=f"{r.label}/{r.label}.wav") for r in recordings]
    bare = replace(recordings[2], rpm=None, orders=None, samples=recordings[2].samples * 1e-7)
    cards = [diagnosis.card(r, model.diagnose(r)) for r in (*named, mixed, bare)]
    (tmp_path / "page.html").write_text(diagnosis.page(cards, LABELS[3], [LABELS[3]]))
    open_flawless(page, tmp_path / "page.html")
    assert sorted(page.locator(".card h2").all_inner_texts()) == sorted(c.path for c in cards)
    first = page.locator(".card").filter(has_text=named[1].path)
    for words in ("BPFO 107.5 Hz", "BPFI 162.5 Hz", "BSF 141.4 Hz", "FTF 11.95 Hz", "Kurtosis"):
        expect(first).to_contain_text(words)


def test_two_runs_compare_in_the_real_ui(page, project, bearingflow):
    bearingflow(project, "run", "-S", "model.name=broad", "-S", "model.trials=2")
    command = ["bearingflow", "ui", "--port", "0"]
    with subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1]
            page.set_default_timeout(60_000)
            page.goto(address)
            page.get_by_role("link", name="Model registry").wait_for()
            for method in ("auto", "broad"):
                row = page.get_by_role("row").filter(has_text=f"{method}: load=0,1 to load=3")
                row.get_by_role("checkbox").first.check(force=True)
            page.get_by_role("button", name="Compare", exact=True).click()
            page.get_by_text("Comparing 2 Runs").wait_for()
            page.get_by_text("source_only_balanced_accuracy", exact=True).wait_for()
            text = page.locator("body").inner_text()
            assert "model.name\tauto\tbroad" in text
            # The names of the metrics come first, then each one's value in both runs.
            cells = re.search(r"Metrics\s+Show diff only(.*?)Artifacts", text, re.S)[1].split()
            assert sum(cell[0].isalpha() for cell in cells) * 3 == len(cells) > 0
            page.goto(f"{address.split('#')[0]}#/models/bearingflow/versions/1")
            page.get_by_role("cell", name="pretrained", exact=True).wait_for()
            page.get_by_role("cell", name=Project(project).data_hash()).wait_for()
            page.get_by_role("link", name="auto: load=0,1 to load=3, shots=all").click()
            page.get_by_role("tab", name="Artifacts").click()
            page.get_by_text("report.html", exact=True).click()
            page.frame_locator("iframe").get_by_text("Before and after transfer").wait_for()
        finally:
            server.terminate()


def test_a_comparison_gets_three_plots(page, tmp_path):
    cells = [(m, t, s) for m in ("auto", "broad") for t in LABELS[:5] for s in ("all", 10, 2)]
    table = pd.DataFrame(cells, columns=["method", "task", "shots"]).assign(
        dataset="data",
        measures="unseen bearings (simulated data)",
        balanced_accuracy=np.arange(30) / 40,
        fit_seconds=np.geomspace(1e-4, 2000, 30),
    )
    files = write_plots(table[1:], tmp_path)
    (tmp_path / "page.html").write_text(
        "<!doctype html><meta charset=utf-8>" + "".join(file.read_text() for file in files)
    )
    open_flawless(page, tmp_path / "page.html")
    tasks, _, shots = ([*ElementTree.parse(file).getroot().itertext()] for file in files)
    assert {f"{score:.1%}" for score in table["balanced_accuracy"][1:]} <= set(tasks)
    assert [text for text in shots if text in ("2", "10", "all")] == ["2", "10", "all"]
    assert all("simulated" in file.read_text() for file in files)
    assert len(write_plots(table[:1], tmp_path)) == 3
    assert write_plots(table[:0], tmp_path) == list(tmp_path.glob("*.svg")) == []


def test_without_target_labels_there_are_predictions_and_no_target_score(tmp_path):
    file = report(tmp_path, rig(0) + rig(3, [""] * 4))
    assert sections(file) == ALWAYS | {"unlabelled"}
    assert "on the target" not in file.read_text()


@pytest.mark.parametrize("labels", [FAULTS, ["healthy"]])
def test_a_source_alone_has_no_before_and_after(tmp_path, labels):
    file = report(tmp_path, rig(0, labels))
    assert sections(file) == ALWAYS
    assert "After" not in file.read_text()


def test_a_class_that_the_test_lacks_is_named(tmp_path):
    assert "not scored: healthy." in report(tmp_path, rig(0) + rig(3)[1:], **ACROSS).read_text()


def test_matrix_features_and_a_handful_of_windows(tmp_path):
    small = {"model": {"name": "tlssmm", "search": "none"}, "windows": {"count": 2}}
    assert sections(report(tmp_path, rig(0) + rig(3), **small, **ACROSS)) == ALWAYS | {"transfer"}


def test_a_method_that_does_not_adapt_is_not_drawn_as_if_it_did(tmp_path):
    unadapted = {"model": {"name": "svm", "search": "none"}, "transfer": {"shots": 0}}
    file = report(tmp_path, rig(0) + rig(3), **unadapted, **ACROSS)
    assert "which changed nothing" in file.read_text()


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (3, 1), (30, 1), (30, 4)])
def test_identical_answers_still_give_a_seeded_map(shape):
    proba = np.full(shape, 1 / shape[1])
    points = embed(proba, seed=1)
    assert ((points >= 0) & (points <= 1)).all()
    assert len(np.unique(points, axis=0)) == len(proba)
    np.testing.assert_array_equal(points, embed(proba, seed=1))


def verdict(recording, name, confidence, windows=1):
    starts = np.arange(windows) * recording.seconds / windows
    table = {"start": starts, "stop": starts + recording.seconds / windows, "label": name}
    rows = pd.DataFrame(table).assign(confidence=confidence)
    return bf.Diagnosis(
        f"{name} {confidence}", name, confidence, name == "ok", "", (), rows, examine(recording)
    )


def test_faults_come_first_and_the_surest_healthy_recording_last():
    order = [("ball", 0.9), ("inner", 0.6), ("unknown", 0.99), ("ok", 0.6), ("ok", 0.9)]
    recording = simulate("healthy", seconds=1)
    cards = [diagnosis.card(recording, verdict(recording, *pair)) for pair in reversed(order)]
    shown = re.findall(r"<h2>(\w+) (0\.\d+)</h2>", diagnosis.page(cards, "auto"))
    assert [(name, float(confidence)) for name, confidence in shown] == order


def test_500_long_recordings_stay_under_20_megabytes():
    recording = simulate("healthy", seconds=120)
    found = verdict(recording, "ok", 0.9, windows=1400)
    found.windows["label"] = np.random.default_rng(0).choice(FAULTS, 1400)
    assert len(diagnosis.page([diagnosis.card(recording, found)] * 500, "auto").encode()) < 20e6


def tallest(plot):
    """The place, in the units of the axes, of the highest point of a plot's last line."""
    steps = re.findall(r"-?\d+", ElementTree.fromstring(plot.parts[-1]).get("d"))
    x, y = min(np.array(steps, int).reshape(-1, 2).cumsum(axis=0), key=lambda point: point[1])
    across = np.interp(x, (plot.left, plot.right), plot.x[:2])
    return across, np.interp(-y, (-plot.bottom, -plot.top), plot.y[:2])


def test_a_sine_has_its_known_levels_and_its_own_line():
    sine = bf.Recording(2 * np.sin(2 * np.pi * 1500 * np.arange(48000) / 12000), 12000)
    assert evidence.levels(sine) == pytest.approx((2**0.5, 2**0.5, 1.5))
    assert tallest(evidence.draw_spectrum(sine)) == pytest.approx((1500, 2), rel=0.02)


def test_a_level_in_a_very_small_unit_is_shown_as_it_is():
    recording = simulate("healthy", seconds=1)
    tiny = replace(recording, samples=(recording.samples + 5) * 1e-9)
    shown = diagnosis.card(tiny, verdict(tiny, "ok", 0.9)).levels.rms
    assert shown == pytest.approx(recording.rms * 1e-9, rel=1e-3)


def test_one_strike_in_a_long_recording_is_not_thinned_away():
    samples = np.random.default_rng(0).normal(size=1_200_000)
    samples[700_001] = 50
    for draw in (evidence.draw_waveform, evidence.draw_close_view):
        assert tallest(draw(bf.Recording(samples, 12000))) == pytest.approx((58.33, 50), rel=0.02)


def test_an_outer_race_fault_peaks_under_the_mark_of_bpfo():
    recording = simulate("outer")
    hertz, _ = tallest(evidence.draw_envelope(recording))
    assert hertz == pytest.approx(evidence.fault_lines(recording)["BPFO"], rel=0.01)


@given(st.text(st.characters(categories=["L", "N", "P"]) | st.just(" ")))
def test_wrapping_loses_nothing_and_fits(text):
    lines = wrap(text, 8)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert max(map(ems, lines)) <= 8
