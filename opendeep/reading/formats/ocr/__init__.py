"""Recognises the text of scans and images. It needs the `ocr` extra."""
