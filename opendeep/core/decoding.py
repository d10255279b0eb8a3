"""Bytes as text, for pages and files alike."""


def decode_text(data: bytes, content_type: str = "") -> str:
    """As a browser would: by the byte order mark, the header, a `<meta>` tag, valid UTF-8, and last a guess."""
    from w3lib.encoding import html_to_unicode

    return html_to_unicode(content_type, data)[1]
