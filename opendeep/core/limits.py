"""The limits on reading. docs/reading.md and docs/documents.md state them."""

MEGABYTE = 1_000_000

URL_CHARACTERS = 8_000
REDIRECTS = 10
CONNECTIONS_PER_HOST = 6
PAGE_BYTES = 6 * MEGABYTE  # after decompression
ELEMENTS = 200_000  # HTML elements, lines, cells or JSON values
BLOCKS = 70_000
PDF_BYTES = 40 * MEGABYTE
PDF_PAGES = 1_000
FILE_BYTES = 200 * MEGABYTE  # of a user's own file
FILE_CELLS = 1_000_000
FILE_SECONDS = 150.0
OFFICE_BYTES = 200 * MEGABYTE  # unpacked
OFFICE_XML_BYTES = 40 * MEGABYTE  # of that, what is held in memory as a tree
JSON_DEPTH = 100
ROBOTS_BYTES = 512 * 1024
ROBOTS_SECONDS = 5.0
BROWSER_TABS = 3
BROWSER_BYTES = 40 * MEGABYTE  # all that one rendered page may load

CUT_AT_BYTES = f"only the first {PAGE_BYTES // MEGABYTE} MB were read"
CUT_AT_PAGES = f"only the first {PDF_PAGES:,} pages were read"
CUT_AT_ELEMENTS = f"only the first {ELEMENTS:,} elements were read"
CUT_AT_CELLS = f"only the first {FILE_CELLS:,} cells were read"
CUT_AT_BLOCKS = f"only the first {BLOCKS:,} paragraphs were read"
LASTING_CUTS = (CUT_AT_BYTES, CUT_AT_PAGES, CUT_AT_ELEMENTS, CUT_AT_BLOCKS)  # a second reading would end there too
