"""The formats that are read, and which of them a download or a file has. First bytes count for more than labels."""

import re
from collections.abc import Sequence

from opendeep.core.errors import ReadError
from opendeep.core.messages import Message
from opendeep.core.text import decode_text
from opendeep.reading.formats.base import BinaryFormat, TextFormat
from opendeep.reading.formats.html import HTML
from opendeep.reading.formats.json_text import JSON
from opendeep.reading.formats.office import OFFICE
from opendeep.reading.formats.pdf import PDF
from opendeep.reading.formats.plain_text import MARKDOWN, PLAIN_TEXT
from opendeep.reading.formats.spreadsheets import CSV

AnyFormat = TextFormat | BinaryFormat

# The first that fits is taken, so a new format goes in front.
FORMATS: tuple[AnyFormat, ...] = (
    OFFICE,
    PDF,
    HTML,
    MARKDOWN,
    CSV,
    JSON,
    PLAIN_TEXT,
)

BLOCKS_VERSION = 5  # of cached pages and indexed files: raise it when the same bytes would be stored otherwise
SIGNATURE_BYTES = 1024

# Documents that no format reads. A folder scan takes them too, so that the user is told.
_SAVE_AS = {
    **dict.fromkeys(("doc", "odt", "rtf", "pages"), "docx"),
    **dict.fromkeys(("ppt", "pps", "odp"), "pptx"),
    **dict.fromkeys(("xls", "xlsb", "ods", "numbers"), "xlsx"),
    **dict.fromkeys(("epub", "djvu", "xps", "mht", "mhtml"), "PDF"),
}
DOCUMENT_ENDINGS = frozenset(_SAVE_AS).union(*(known.endings for known in FORMATS))

_OLE, _RTF = b"\xd0\xcf\x11\xe0", b"{\\rtf"
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_NOT_TEXT_SIGNATURES = {
    "image": re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\x00|MM\x00\*", re.S),
    "media": re.compile(rb"ID3[\x02-\x04]|OggS\x00|fLaC|RIFF....(?:WAVE|AVI )|....ftyp|\x1aE\xdf\xa3", re.S),
    "archive": re.compile(rb"PK\x03\x04|\x1f\x8b|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|\xd0\xcf\x11\xe0"),
}
_NOT_TEXT_TYPES = {"image": "image", "audio": "media", "video": "media", "font": "font"}
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_TAG = re.compile(r"<[!?a-zA-Z]")


def format_of_download(start: bytes, content_type: str, path: str) -> AnyFormat:
    """Raises ReadError for what is not read from the web."""
    media_type, ending = content_type.split(";")[0].strip().lower(), path.lower().rpartition(".")[2]
    if ending in (*HTML.endings, *PLAIN_TEXT.endings):  # every server knows these, so its media type is believed
        ending = ""
    formats = [known for known in FORMATS if known.on_web]
    return _by_signature(formats, start, media_type, ending) or _text_format(formats, start, media_type, ending)


def format_of_file(data: bytes, ending: str) -> AnyFormat:
    """Raises ReadError for what is not read."""
    if not data:
        raise ReadError(Message("reading.file_empty"))
    if data.startswith(_OLE) and _ENCRYPTED in data:
        raise ReadError(Message("reading.file_encrypted"))
    start = data[:SIGNATURE_BYTES]
    proven = _by_signature(FORMATS, start, "", ending)
    named = next((known for known in FORMATS if ending in known.endings), None)
    save_as = None if named else _SAVE_AS.get(ending)
    is_other_archive = proven is OFFICE and save_as and (ending == "xlsb" or b"[Content_Types].xml" not in data)
    if is_other_archive or (not proven and data.startswith((_OLE, _RTF))):
        raise ReadError(Message("reading.save_as", format=save_as) if save_as else Message("reading.save_as_office"))
    # Where only the name is a binary format's, as after a failed download, its parser says what is wrong.
    for candidate in (proven, named):
        if isinstance(candidate, BinaryFormat):
            return candidate
    found = proven or _text_format(FORMATS, start, "", ending)
    if save_as and not (ending in ("xls", "doc") and found in (HTML, PLAIN_TEXT)):  # as web exports are named
        raise ReadError(Message("reading.save_as", format=save_as))
    return CSV if ending == "xls" and found is PLAIN_TEXT else found


def _by_signature(formats: Sequence[AnyFormat], start: bytes, media_type: str, ending: str) -> AnyFormat | None:
    """The label decides between formats that share a signature, as those in a ZIP archive do."""
    fitting = (known for known in formats if known.signature(start))
    return max(fitting, key=lambda known: known.is_named(media_type, ending), default=None)


def _text_format(formats: Sequence[AnyFormat], start: bytes, media_type: str, ending: str) -> TextFormat:
    text = decode_text(start).lstrip()
    if kind := _not_text(start, text, media_type):
        raise ReadError(Message(f"reading.not_text_{kind}"))
    text_formats = (known for known in formats if isinstance(known, TextFormat))
    named = next((known for known in text_formats if known.is_named(media_type, ending)), None)
    if named and named is not PLAIN_TEXT:
        return named
    if text.startswith(("{", "[")):
        return JSON
    return HTML if not named and _TAG.match(text) else PLAIN_TEXT


def _not_text(start: bytes, text: str, media_type: str) -> str | None:
    for kind, signature in _NOT_TEXT_SIGNATURES.items():
        if signature.match(start):
            return kind
    if declared := _NOT_TEXT_TYPES.get(media_type.partition("/")[0]):
        return declared
    return "binary" if len(_CONTROL.findall(text)) > max(2, len(text) / 25) else None
