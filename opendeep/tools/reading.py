"""The tools with which our agents read a page or the user's files as they stand, unranked."""

from opendeep.tools.builtin import SessionTool

_URL = {"type": "string", "description": ""}
_TEXT = {"type": "string", "description": ""}
_OPTIONAL_TEXT = {"type": "string", "description": "", "nullable": True}
_PART = {"type": "integer", "description": "", "nullable": True}


class PageOutlineTool(SessionTool):
    name = "page_outline"
    inputs = {"url": _URL, "part": _PART}

    def forward(self, url: str, part: int | None = None) -> str:
        return self.session.view_page(url, "outline", "", part)


class PageTextTool(SessionTool):
    name = "page_text"
    inputs = {"url": _URL, "section": _OPTIONAL_TEXT, "part": _PART}

    def forward(self, url: str, section: str | None = None, part: int | None = None) -> str:
        return self.session.view_page(url, "text", section or "", part)


class FindInPageTool(SessionTool):
    name = "find_in_page"
    inputs = {"url": _URL, "text": _TEXT, "part": _PART}

    def forward(self, url: str, text: str, part: int | None = None) -> str:
        return self.session.view_page(url, "find", text, part)


class PageLinksTool(SessionTool):
    name = "page_links"
    inputs = {"url": _URL, "about": _OPTIONAL_TEXT, "part": _PART}

    def forward(self, url: str, about: str | None = None, part: int | None = None) -> str:
        return self.session.view_page(url, "links", about or "", part)


class ListFilesTool(SessionTool):
    name = "list_files"
    inputs = {"pattern": _OPTIONAL_TEXT, "part": _PART}

    def forward(self, pattern: str | None = None, part: int | None = None) -> str:
        return self.session.view_files(pattern or "", "text", "", part)


class GrepFilesTool(SessionTool):
    name = "grep_files"
    inputs = {"text": _TEXT, "pattern": _OPTIONAL_TEXT, "part": _PART}

    def forward(self, text: str, pattern: str | None = None, part: int | None = None) -> str:
        return self.session.view_files(pattern or "", "find", text, part)
