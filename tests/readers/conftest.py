import openpyxl
import pytest


@pytest.fixture
def saved(tmp_path):
    def save(*lines, name="signal.csv", encoding="utf-8"):
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding=encoding)
        return tmp_path / name

    return save


@pytest.fixture
def workbook(tmp_path):
    def save(name="a.xlsx", **sheets):
        book = openpyxl.Workbook()
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / name)
        return tmp_path / name

    return save
