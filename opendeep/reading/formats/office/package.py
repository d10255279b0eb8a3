"""An Office file as an archive of XML parts that refer to each other."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from opendeep.core import limits
from opendeep.core.errors import ReadError, describe
from opendeep.core.messages import Message

ZIP_SIGNATURE = b"PK\x03\x04"


class Relationship(NamedTuple):
    kind: str  # such as "slide" or "styles"
    part: str


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._names = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
        self._bytes_left = limits.OFFICE_XML_BYTES

    def has(self, part: str) -> bool:
        return part.lower() in self._names

    def mentions(self, pattern: re.Pattern[bytes], folder: str) -> bool:
        """Whether it stands near the start of a part in the folder."""
        for part, name in self._names.items():
            if part.startswith(folder):
                with self._archive.open(name) as file:
                    if pattern.search(file.read(limits.MEGABYTE)):
                        return True
        return False

    def xml(self, part: str) -> Element:
        """Tags lose their namespaces, which differ between Word and PowerPoint and between editions of the standard."""
        member = self._archive.getinfo(self._names[part.lower()])
        self._bytes_left -= member.file_size
        if self._bytes_left < 0:
            raise ReadError(
                Message("reading.office_text_too_large", megabytes=limits.OFFICE_XML_BYTES // limits.MEGABYTE)
            )
        with self._archive.open(member) as file:
            root: Element = ElementTree.fromstring(file.read(member.file_size))  # no more than it claims to hold
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        return root

    def relationships(self, part: str = "") -> dict[str, Relationship]:
        """By id: the parts that this part, or the package itself, refers to. Nothing outside the archive counts."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        relationships = {}
        for entry in self.xml(listing) if self.has(listing) else ():
            target = posixpath.normpath(posixpath.join(folder, unquote(entry.get("Target", "")))).lstrip("/")
            if entry.get("TargetMode") != "External" and self.has(target):
                relationships[entry.get("Id", "")] = Relationship(entry.get("Type", "").rpartition("/")[2], target)
        return relationships

    def main_part(self) -> str:
        return next((link.part for link in self.relationships().values() if link.kind == "officeDocument"), "")


@contextmanager
def open_package(data: bytes, *, is_workbook: bool = False) -> Iterator[Package]:
    """Whatever goes wrong with the file inside the block becomes a ReadError."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.OFFICE_BYTES:
                raise ReadError(Message("reading.office_too_large", megabytes=limits.OFFICE_BYTES // limits.MEGABYTE))
            yield Package(archive)
    except ReadError:
        raise
    except Exception as problem:  # a damaged archive can raise nearly anything
        message = Message(
            "reading.workbook_damaged" if is_workbook else "reading.file_damaged", reason=describe(problem)
        )
        raise ReadError(message) from None


def attribute(element: Element | None, name: str) -> str:
    """The value of an attribute in any namespace, or "" if it or the element is missing."""
    attributes = () if element is None else element.items()
    return next((value for key, value in attributes if key.endswith(f"}}{name}")), "")
