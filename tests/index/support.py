"""Files as real libraries write them."""

import io
import sys
import zipfile
from contextlib import contextmanager

import openpyxl

from opendeep.reading.files import FileReader
from opendeep.runtime import bridge

QUESTION = "How tall is the Varnholt Tower?"
FACT = "The Varnholt Tower is 74 metres tall."


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def repacked(data, changes):
    """An archive with some members replaced or added. A function is given the old content."""
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(data)) as old,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in dict.fromkeys([*old.namelist(), *changes]):
            change = changes.get(name, lambda content: content)
            new.writestr(name, change(old.read(name)) if callable(change) else change)
    return file.getvalue()


def read(name, data):
    return bridge.wait(FileReader().read(data.encode() if isinstance(data, str) else data, f"file:///papers/{name}"))


def found(deep, query=QUESTION):
    """The names of the files that gave passages, best first."""
    return list(dict.fromkeys(passage.url.rpartition("/")[2] for passage in deep.search(query).passages))


def failed(evidence):
    return {failure.where.rpartition("/")[2]: failure.reason for failure in evidence.failures}


_watchers = []
sys.addaudithook(lambda event, details: event == "open" and [seen.append(str(details[0])) for seen in _watchers])


@contextmanager
def opened_in(folder):
    """Yields a list, which afterwards holds the names of the files that this process opened there."""
    _watchers.append(seen := [])
    try:
        yield seen
    finally:
        _watchers.pop()
        seen[:] = [name.removeprefix(f"{folder}/") for name in seen if name.startswith(f"{folder}/")]
