"""What a folder holds: linked folders, unknown files, and its table as a workbook."""

import numpy as np
import openpyxl
import pytest
import soundfile

from bearingflow import BearingflowError, load
from bearingflow.data.importing import import_folder
from bearingflow.data.tables.rows import read_table
from bearingflow.readers import files_in, others_in


@pytest.fixture
def origin(tmp_path):
    for path in ("origin/real/a.wav", "share/inner/b.wav", "secret.wav"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(tmp_path / path, np.random.default_rng(0).uniform(-0.5, 0.5, 500), 12000)
    return tmp_path / "origin"


def names(files, folder):
    return [file.relative_to(folder).as_posix() for file in files]


def test_linked_folders_are_followed_once_and_loops_are_not(origin):
    links = {"linked": "../share", "again": "real", "up": "..", "real/loop": "..", "self": "self"}
    for link, target in (links | {"../share/back": "../origin", "gone.wav": "nowhere"}).items():
        (origin / link).symlink_to(target, target_is_directory=True)
    assert names(files_in(origin), origin) == ["linked/inner/b.wav", "real/a.wav"]
    assert names(others_in(origin), origin) == ["gone.wav", "self"]


def test_files_without_a_suffix_count_and_paperwork_does_not(origin):
    for name in ("2004.02.12.10.32.39", "run", "README", "LICENSE.txt", "machines.csv", "a.7z"):
        (origin / name).touch()
    assert names(files_in(origin), origin) == ["2004.02.12.10.32.39", "real/a.wav", "run"]


def test_an_import_copies_linked_folders_and_names_what_it_leaves(origin, tmp_path):
    (origin / "linked").symlink_to("../share", target_is_directory=True)
    (origin / "bearings.csv").write_text("designation,bpfo,bpfi,bsf,ftf\nX1,3,5,2,0.375\n")
    for name in ("c.dxd", "d.pdf"):
        (origin / name).write_bytes(b"x")
    notes = "\n".join(import_folder(origin, tmp_path / "data"))
    assert [r.path for r in load(tmp_path / "data")] == ["linked/inner/b.wav", "real/a.wav"]
    assert not (tmp_path / "data/linked").is_symlink()
    assert (tmp_path / "data/bearings.csv").is_file()
    assert "Left out c.dxd: is in a format that only DewesoftX reads" in notes
    assert "Left out d.pdf: is of no known format" in notes


def test_an_import_names_the_files_that_its_table_does_not_list(origin, tmp_path):
    (origin / "recordings.csv").write_text("path,label\n../secret.wav,x\n")
    assert "does not list them: real/a.wav" in " ".join(import_folder(origin, tmp_path / "data"))


def test_a_table_with_a_byte_order_mark_lies_beside_signals_in_another_encoding(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/recordings.csv").write_text("path,label,rate\na.csv,内圈,9000\n", "utf-8-sig")
    (tmp_path / "in/a.csv").write_text("a (m/s²)\n" + "0.5\n-0.5\n" * 99, "cp1252")
    import_folder(tmp_path / "in", tmp_path / "data", encoding="cp1252")
    (recording,) = load(tmp_path / "data", encoding="cp1252")
    assert (recording.label, recording.channel) == ("内圈", "a (m/s²)")


def test_a_table_may_be_a_workbook(origin):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the study"])
    sheet = book.create_sheet("files")
    for row in [["Pump study"], [], [None, "Path", "Label", "RPM", "Bearing", "Load"]]:
        sheet.append(row)
    sheet.append([None, "real\\a.wav", "007", 12.345, 6205, 3])
    book.save(origin / "Recordings.xlsx")
    expected = {"label": "007", "rpm": "12.345", "bearing": "6205", "load": "3"}
    assert load(origin).rows == [{"path": "real/a.wav", **expected}]
    assert list(read_table(origin / "Recordings.xlsx", "utf-8")[0]) == [4]
    (origin / "Recordings.xlsx").write_bytes(b"PK\x03\x04")
    with pytest.raises(BearingflowError, match=r"Recordings\.xlsx: .*damaged"):
        load(origin)
