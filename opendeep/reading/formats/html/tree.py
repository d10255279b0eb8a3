"""A parsed page reduced to its text, and quick answers about its block structure."""

from collections import Counter

from selectolax.lexbor import LexborHTMLParser, LexborNode

LINE_BREAK = "\u2028"  # stands for <br>; Python counts it as white space

_BLOCK_TAGS = frozenset(
    "address article aside blockquote caption center dd details dialog div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav noscript ol p pre section summary "
    "table tbody td tfoot th thead tr ul".split()
)
_BLOCKS = ",".join(sorted(_BLOCK_TAGS))
_NEVER_TEXT = "script,style,template,svg,canvas,iframe,noembed,noframes,video,audio,select,textarea,datalist,rt,rp"
_HIDDEN = '[hidden],[style*="display:none"],[style*="display: none"]'
_EDITORIAL_MARKS = "sup.reference,sup.mw-ref,sup.noprint,.mw-editsection,.mw-cite-backlink,.sortkey,a.headerlink"
# A hidden element this long is an accordion, a tab or a page waiting for its scripts, and so is content.
_MIN_HIDDEN_CONTENT = 200


def prune(page: LexborHTMLParser) -> None:
    """Remove what is not text for a reader, and spell out what plain text would garble."""
    # Last to first throughout, so that no node is touched after its ancestor is gone.
    for node in reversed(page.css(f"{_NEVER_TEXT},{_EDITORIAL_MARKS}")):
        node.decompose(recursive=False)
    for node in reversed(page.css(f"noscript,{_HIDDEN}")):
        if node.tag not in ("html", "body", "tr") and (
            node.tag == "span" or len(node.text(strip=True)) < _MIN_HIDDEN_CONTENT
        ):
            node.decompose(recursive=False)
    for node in reversed(page.css("math[alttext],img.tex,img[class*=mwe-math]")):
        node.replace_with(node.attrs.sget("alttext") or node.attrs.sget("alt") or " ")
    for node in page.css("sup"):
        before = node.prev
        if before is not None and (before.text_content or " ")[-1].isdigit() and node.text().lstrip("-−+").isdigit():
            node.insert_before("^")  # or ten to the sixth would read as 106
    for node in page.css("del,s,strike"):
        if node.text(strip=True) and not node.css_first(_BLOCKS):
            node.insert_before("~~")  # or an old price would read as the current one
            node.insert_after("~~")
    for node in page.css("br"):
        node.insert_after(LINE_BREAK)
    for node in page.css("button,label"):
        node.insert_after(" ")


class BlockTree:
    """Knows which elements hold blocks, so that all others can be read in one native call."""

    def __init__(self, body: LexborNode) -> None:
        self._containers: set[int] = set()
        for block in body.css(_BLOCKS):
            node = block.parent
            while node is not None and node.mem_id not in self._containers:
                self._containers.add(node.mem_id)
                node = node.parent
        self._linked: Counter[int] = Counter()
        for link in body.css("a[href]"):
            if link.mem_id not in self._containers:
                self._count_link(link)

    def _count_link(self, link: LexborNode) -> None:
        """Credit the link's length to the leaf that holds it."""
        node = link
        while (parent := node.parent) is not None and parent.mem_id not in self._containers:
            node = parent
        self._linked[node.mem_id] += len(link.text(strip=True))

    def holds_blocks(self, node: LexborNode) -> bool:
        return node.mem_id in self._containers

    def linked_length(self, leaf: LexborNode) -> int:
        return self._linked.get(leaf.mem_id, 0)

    def parts(self, container: LexborNode) -> list[LexborNode | list[LexborNode]]:
        """The child blocks, and between them each run of inline nodes as a list."""
        parts: list[LexborNode | list[LexborNode]] = []
        run: list[LexborNode] | None = None
        for child in container.iter(include_text=True):
            if child.tag in _BLOCK_TAGS or child.mem_id in self._containers:
                parts.append(child)
                run = None
            elif child.is_comment_node:
                continue
            elif run is not None:
                run.append(child)
            elif not child.is_empty_text_node:
                run = [child]
                parts.append(run)
        return parts

    def text_of_run(self, run: list[LexborNode]) -> str:
        return "".join([node.text() for node in run])

    def flat_text(self, node: LexborNode) -> str:
        """All of the node's text, with a line break between its blocks."""
        if node.mem_id not in self._containers:
            return node.text()
        pieces, pending = [], self.parts(node)[::-1]
        while pending:
            part = pending.pop()
            if isinstance(part, list):
                pieces.append(self.text_of_run(part))
            elif part.mem_id in self._containers:
                pending += reversed(self.parts(part))
            else:
                pieces.append(part.text())
        return LINE_BREAK.join(piece for piece in pieces if piece.strip())
