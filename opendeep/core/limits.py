"""The limits on reading. docs/reading.md and docs/documents.md state them."""

from opendeep.core.messages import Message

MEGABYTE = 1_000_000

URL_CHARACTERS = 8_000
REDIRECTS = 10
CONNECTIONS_PER_HOST = 6
PAGE_BYTES = 6 * MEGABYTE  # after decompression
ELEMENTS = 200_000  # HTML elements, lines, cells or JSON values
BLOCKS = 70_000
BINARY_BYTES = 40 * MEGABYTE  # of a download that must be read whole, such as a PDF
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

CUT_AT_BYTES = Message("reading.cut_at_bytes", megabytes=PAGE_BYTES // MEGABYTE)
CUT_AT_PAGES = Message("reading.cut_at_pages", maximum=PDF_PAGES)
CUT_AT_ELEMENTS = Message("reading.cut_at_elements", maximum=ELEMENTS)
CUT_AT_CELLS = Message("reading.cut_at_cells", maximum=FILE_CELLS)
CUT_AT_BLOCKS = Message("reading.cut_at_blocks", maximum=BLOCKS)
# Codes of the cuts at which a second reading would end too.
LASTING_CUTS = frozenset(cut.code for cut in (CUT_AT_BYTES, CUT_AT_PAGES, CUT_AT_ELEMENTS, CUT_AT_BLOCKS))
