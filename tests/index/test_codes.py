"""Why a file was not read in full keeps its code in the index."""

from opendeep.core import limits
from opendeep.core.messages import code_of
from opendeep.core.protocols import ReadRequest
from opendeep.core.settings import Settings
from opendeep.index.collection import DocumentCollection
from opendeep.runtime import bridge
from opendeep.runtime.run import Run
from tests.index.support import FACT, write


def test_a_reopened_index_has_the_codes_of_its_failures_and_cuts(folder, tmp_path):
    write(folder, {"long.txt": FACT + " " * limits.PAGE_BYTES, "broken.docx": b"PK\x03\x04", "whole.txt": FACT})
    for files_read in (3, 0):
        documents = DocumentCollection(Settings(docs=[folder], home=tmp_path / "home"), alone=True)
        bridge.wait(documents.update(Run()))
        (index,) = documents.indexes
        assert index.state.files_read == files_read
        damaged, cut = index.problems.values()
        assert (damaged.code, cut.code) == ("reading.file_damaged", "reading.cut_at_bytes")
        assert damaged.values["reason"].code == "run.unexpected_error"
        long, whole = (
            bridge.wait(documents.read(ReadRequest(url=f"{index.address}/{name}")))
            for name in ("long.txt", "whole.txt")
        )
        assert (code_of(long.cut), whole.cut) == ("reading.cut_at_bytes", None)
