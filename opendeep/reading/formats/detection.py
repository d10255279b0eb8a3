"""Tells what a reply holds. Its first bytes count for more than its declared type."""

import re
from typing import Literal

from opendeep.core.decoding import decode_text
from opendeep.core.errors import ReadError

Kind = Literal["html", "pdf", "json", "text", "table"]

TELLING_BYTES = 1024

_SIGNATURES = {
    "an image": re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\x00|MM\x00\*", re.S),
    "audio or video": re.compile(rb"ID3[\x02-\x04]|OggS\x00|fLaC|RIFF....(?:WAVE|AVI )|....ftyp|\x1aE\xdf\xa3", re.S),
    "an archive or office file": re.compile(rb"PK\x03\x04|\x1f\x8b|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|\xd0\xcf\x11\xe0"),
}
_MEDIA = {"image": "an image", "audio": "audio or video", "video": "audio or video", "font": "a font"}
_PDF = re.compile(rb"[^<]{0,1000}?(?<![^\s\xbf])%PDF-\d\.\d\s*[\r\n%]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_WHOLE_PAGE = re.compile(r"(?:<\?xml[^>]*>\s*|<!--.*?-->\s*){0,3}<(?:!doctype\s+html|html|head|body)\b", re.I | re.S)
_TAG = re.compile(r"<[!?a-zA-Z]")


def kind_of(start: bytes, content_type: str, path: str) -> Kind:
    """Raises ReadError for what holds no text to read."""
    media_type = content_type.split(";")[0].strip().lower()
    if _PDF.match(start):
        return "pdf"
    text = decode_text(start).lstrip()
    if _WHOLE_PAGE.match(text):
        return "html"
    if binary := _binary_kind(start, text, media_type):
        raise ReadError(f"it is {binary}, not text")
    if "html" in media_type:
        return "html"
    suffix = path.lower().rpartition(".")[2]
    if "markdown" in media_type or suffix in ("md", "markdown"):
        return "text"
    if media_type in ("text/csv", "text/tab-separated-values") or suffix in ("csv", "tsv"):
        return "table"
    if "json" in media_type or text.startswith(("{", "[")):
        return "json"
    return "html" if media_type != "text/plain" and _TAG.match(text) else "text"


def _binary_kind(start: bytes, text: str, media_type: str) -> str | None:
    for name, signature in _SIGNATURES.items():
        if signature.match(start):
            return name
    if declared := _MEDIA.get(media_type.partition("/")[0]):
        return declared
    return "a binary file" if len(_CONTROL.findall(text)) > max(2, len(text) / 25) else None
