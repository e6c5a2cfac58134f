"""`recordings.csv` as people type it, and folders that come without one."""

import csv
import io
import unicodedata

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from bearingflow import BearingflowError, load
from bearingflow.data.importing import import_folder
from bearingflow.data.tables.patterns import match
from bearingflow.data.tables.spreadsheet import guarded, unguarded, write_csv

NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, 500)


def wavs(folder, *paths):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / path, NOISE, 12000)
    return folder


def table(folder, *lines, encoding="utf-8"):
    (folder / "recordings.csv").write_text("\n".join(lines), encoding=encoding)
    return folder


@given(
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    above=st.sampled_from(["", "\ufeff", "Pump study, 2024\n\n", "sep=;\n", "Path,C:\\rig\n"]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    padding=st.sampled_from(["{}", " {} "]),
    folder=st.sampled_from(["轴承/", "轴承\\", ".\\轴承\\", "C:\\Rig\\轴承\\"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_dialect_gives_the_same_rows(
    tmp_path_factory, separator, decimal, newline, above, case, padding, folder, quoting
):
    rows = [
        [case("label"), case("path"), case("rpm"), ""],
        ["内圈", folder + case("a.wav"), f"1480{decimal}5", ""],
        ["", "", "", ""],
        [],
        ["ball; small, new", folder + "b.wav"],
    ]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator="\n")
    writer.writerows([padding.format(cell) for cell in row] for row in rows)
    root = wavs(tmp_path_factory.mktemp("table"), "轴承/a.wav", "轴承/b.wav")
    (root / "Recordings.CSV").write_bytes((above + text.getvalue()).replace("\n", newline).encode())
    assert load(root).rows == [
        {"label": "内圈", "path": "轴承/a.wav", "rpm": "1480.5"},
        {"label": "ball; small, new", "path": "轴承/b.wav", "rpm": ""},
    ]


def test_case_spaces_and_accents_split_no_class_and_text_stays_text(tmp_path):
    labels = ["Inner", "inner ", "INNER", "inner", "NA", "None", "007", "7", "usé", "use\u0301", ""]
    rows = (f"{n}.wav,{label},{label}" for n, label in enumerate(labels))
    found = load(table(tmp_path, "path,label,specimen", *rows), check_files=False).rows
    expected = [*["inner"] * 4, "NA", "None", "007", "7", "usé", "usé", ""]
    assert [row["label"] for row in found] == [row["specimen"] for row in found] == expected


def test_a_spreadsheet_s_number_formats_split_no_value(tmp_path):
    table(tmp_path, "path,load", "a.wav,2", "b.wav,2.0", "c.wav,2.00E+00", "d.wav,2E5")
    assert [row["load"] for row in load(tmp_path, check_files=False).rows] == [*"222", "2E5"]


def test_rows_become_recordings_in_order(tmp_path):
    wavs(tmp_path, "a.wav", unicodedata.normalize("NFD", "é.wav"))
    table(
        tmp_path,
        "path,Fault,rpm,bearing,bpfo,bpfi,bsf,ftf,Sensor Position,self",
        "é.wav,inner,1 480,6205.0,,,,,DE,1",
        'a.wav,,,ER-16K,"3,245",4.755,2.556,0.406,FE,2',
    )
    recordings = load(tmp_path / "recordings.csv", label="FAULT")
    first, second = recordings
    assert (first.label, first.rpm, first.rate, round(first.orders.bpfo, 3)) == (
        "inner",
        1480,
        12000,
        3.585,
    )
    assert (second.path, second.label, second.orders.bpfo) == ("a.wav", "", 3.245)
    assert (
        recordings.where({"sensor position": "fe"}).rows
        == recordings.where(self=2).rows
        == [second.columns]
    )
    assert recordings.lowest_rate() == 12000


def test_every_faulty_row_is_reported_at_once(tmp_path):
    wavs(tmp_path, "inner.wav", *(f"{name}.wav" for name in "abcdef"))
    table(
        tmp_path,
        "Title",
        "path,label,rate,bearing,bpfo",
        "iner.wav,x",
        "a.wav,x,fast",
        "",
        'b.wav,x,"12,000"',
        "c.wav,x,,bpfo=3",
        "./c.wav,x",
        ",x",
        "d.wav,x,,,3.2",
        "e.wav,inner,large,12000,6205,3",
        "f.wav,x,-1",
    )
    with pytest.raises(BearingflowError) as raised:
        load(tmp_path)
    expected = [
        "line 3: iner.wav: no such file. Did you mean 'inner.wav'?",
        "line 4: rate 'fast' is not a positive number",
        "line 6: rate '12,000' could be 12000 or 12",
        "line 7: Bearing 'bpfo=3' needs numbers",
        "line 8: c.wav is listed on line 7",
        "line 9: has no path",
        "line 10: gives some fault orders but not bpfi, bsf, ftf",
        "line 11: has 6 cells under 5 headings",
        "line 12: rate '-1' is not a positive number",
    ]
    for said, part in zip(str(raised.value).splitlines()[1:], expected, strict=True):
        assert part in said


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([], "is empty"),
        (["path,label"], "lists no recording"),
        (["file,label", "a.wav,x"], "no column 'path'. Its first row is: file, label"),
        (["path,Label,label", "a.wav,x,y"], "two columns named 'label'"),
        (["path,label", 'a.wav,"x', "b.wav,y"], "line 2: a quote is not closed"),
    ],
)
def test_a_table_that_cannot_be_read(tmp_path, lines, cause):
    with pytest.raises(BearingflowError, match=f"recordings.csv: .*{cause}"):
        load(table(wavs(tmp_path, "a.wav"), *lines))


def test_a_table_in_another_encoding(tmp_path):
    table(wavs(tmp_path, "a.wav"), "path,label", "a.wav,Außenring", encoding="cp1252")
    with pytest.raises(BearingflowError, match=r"not UTF-8.*data\.encoding.*--encoding"):
        load(tmp_path)
    import_folder(tmp_path, tmp_path / "data", pattern=None, encoding="cp1252")
    assert load(tmp_path / "data", encoding="cp1252").rows[0]["label"] == "Außenring"


def test_only_the_default_label_column_may_be_absent(tmp_path):
    table(wavs(tmp_path, "a.wav"), "path,fault", "a.wav,inner")
    assert [recording.label for recording in load(tmp_path)] == [""]
    with pytest.raises(BearingflowError, match=r"no column 'fualt'.*'fault'"):
        load(tmp_path, label="fualt")


def test_unchecked_a_missing_file_stops_only_its_own_row(tmp_path):
    table(wavs(tmp_path, "a.wav"), "path,channel", "gone.wav", "a.wav,1", "a.wav,2")
    recordings = load(tmp_path, check_files=False)
    assert recordings.read(recordings.rows[1]).rate == 12000
    with pytest.raises(BearingflowError, match=r"^gone\.wav: no such file"):
        recordings.read(recordings.rows[0])


def test_only_published_files_need_no_table(tmp_path):
    with pytest.raises(BearingflowError, match=r"no recordings\.csv and no recording"):
        load(tmp_path)
    (tmp_path / "12k").mkdir()
    savemat(tmp_path / "12k/108.mat", {"X108_DE_time": NOISE, "X108_FE_time": -NOISE})
    savemat(tmp_path / "97.mat", {"X097_DE_time": NOISE})
    assert [(r.path, r.label, r.rate, r.columns["load"]) for r in load(tmp_path)] == [
        ("97.mat", "healthy", 48000, "0"),
        ("12k/108.mat", "IR007", 12000, "3"),
    ]
    savemat(tmp_path / "100.mat", {"mine": NOISE})
    with pytest.raises(BearingflowError, match=r"to say what 100\.mat is"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("pattern", "path", "columns"),
    [
        ("{load}/{label}/*.wav", "2/inner race/a.WAV", {"load": "2", "label": "inner race"}),
        ("{load}\\{Label}\\*.wav", "2/inner/a.wav", {"load": "2", "label": "inner"}),
        ("**/{label}_{rpm}.mat", "a/b/IR2_600.mat", {"label": "IR2", "rpm": "600"}),
        ("**/{label} (?).mat", "x (1).mat", {"label": "x"}),
        ("{label}/*.wav", "2/inner/a.wav", None),
        ("{label}/*.wav", "inner/a.wav.txt", None),
    ],
)
def test_patterns(pattern, path, columns):
    assert match(pattern, path) == columns


@pytest.mark.parametrize("pattern", ["{label/*.wav", "{}/*.wav", "{a}/{a}.wav", "{path}.wav"])
def test_a_faulty_pattern_is_refused(pattern):
    with pytest.raises(BearingflowError, match="The pattern"):
        match(pattern, "a.wav")


def test_a_draft_takes_what_the_pattern_and_the_files_say_and_asks_for_the_rest(tmp_path):
    origin = wavs(tmp_path / "origin", "0/=1+1/a.wav", "stray.wav", "0/x/._a.wav")
    np.save(origin / "0/x/two.npy", np.c_[NOISE, -NOISE])
    (origin / "0/x/notes.txt").write_text("Greased on Monday.")
    notes = import_folder(
        origin, tmp_path / "data", pattern="{load}/{label}/*", encoding="utf-8-sig"
    )
    assert [
        (r["path"], r["label"], r["load"], r["rate"]) for r in load(tmp_path / "data").rows
    ] == [
        ("0/=1+1/a.wav", "=1+1", "0", "12000"),
        ("0/x/two.npy", "x", "0", ""),
    ]
    assert ",'=1+1," in (tmp_path / "data/recordings.csv").read_text()
    expected = [
        "data/recordings.csv",
        "notes.txt",
        "not match: stray.wav",
        "channel, one of 1, 2",
        "rate",
        "rpm",
        "bearing",
    ]
    assert all(part in note for note, part in zip(notes, expected, strict=True))
    assert not (origin / "recordings.csv").exists()


def test_a_pattern_that_matches_nothing_copies_nothing(tmp_path):
    with pytest.raises(BearingflowError, match=r"matches the pattern.*It holds x/a\.wav"):
        import_folder(
            wavs(tmp_path / "origin", "x/a.wav"), tmp_path / "data", pattern="{label}.wav"
        )
    assert not (tmp_path / "data").exists()


def test_files_from_anywhere_end_up_inside_and_writable(tmp_path):
    wavs(tmp_path, "origin/x/a.wav", "x/a.wav", "far/x/a.wav")
    (tmp_path / "origin/x/a.wav").chmod(0o444)
    table(
        tmp_path / "origin", "path;label", "../x/a.wav;1", f"{tmp_path}/far/x/a.wav;2", "x/a.wav;3"
    )
    data = tmp_path / "project/data"
    import_folder(tmp_path / "origin/recordings.csv", data)
    files = [(data / row["path"]).resolve() for row in load(data).rows]
    assert len(set(files)) == 3
    assert all(file.is_relative_to(data) and file.stat().st_mode & 0o200 for file in files)


def test_results_are_harmless_in_a_spreadsheet_and_numbers_stay_numbers(tmp_path):
    cells = ["=1+1", "+cmd", "-a", "@sum", " =1", "x\r=2", "-3.5", "内圈"]
    results = pd.DataFrame({"=text": cells, "number": -1.5})
    write_csv(results, tmp_path / "results.csv")
    with (tmp_path / "results.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    safe = ["'=1+1", "'+cmd", "'-a", "'@sum", "' =1", "x\n=2", "-3.5", "内圈"]
    assert header == ["'=text", "number"]
    assert rows == [[cell, "-1.5"] for cell in safe]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    write_csv(pd.DataFrame({"a": ["old"]}), tmp_path / "a.csv")
    with pytest.raises(UnicodeError):
        write_csv(pd.DataFrame({"a": ["内圈"]}), tmp_path / "a.csv", encoding="ascii")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["a\nold\n"]


@given(st.text("'=+-@ 1a."))
def test_the_guard_comes_off_again(text):
    assert unguarded(guarded(text)) == text
