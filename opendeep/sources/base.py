"""What the sources that ask a service over HTTP share: fitting the query, and reading the reply."""

import html
import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from opendeep.core.code import fenced
from opendeep.core.errors import ServiceError
from opendeep.core.evidence import Hit
from opendeep.core.messages import Message
from opendeep.core.protocols import SearchRequest
from opendeep.net.api_client import ApiClient, Service, decode

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

T = TypeVar("T")

_MAX_KEYWORDS = 12
_MAX_SITES = 6  # each counts as words of the query, and engines ignore the end of a long one
_SEPARATORS = re.compile(r"[\s\"“”«»()\[\]{}<>:;,|!~*?\\^=&/¿¡？！，。、：；（）「」《》]+|['’]s\b")
_CHINESE_QUESTION_WORDS = re.compile("[是在]?(?:什[么麼]时候|什[么麼]|哪一?[个個年里裡些位]?|多少|[谁誰])|[吗嗎呢]$")
_STOP_WORDS = frozenset(
    """
    a about after an and any are as at be been before by called can could did do does during for from had has have he
    her his how in into is it its many much named not of on or she that the their there they this to was were what
    when where which who whom whose why will with would
""".split()
)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_POST_PARTS = re.compile(r"(</?(?:pre|p|li|h\d|br|tr)\b[^<>]*>)")


def with_sites(request: SearchRequest, *, characters: int = 2000, words: int = 100) -> str:
    """The query with the domain filters as `site:` operators, within a service's limits."""
    included = request.include_domains if len(request.include_domains) <= _MAX_SITES else ()
    operators = " OR ".join(f"site:{domain}" for domain in included).split()
    operators += [f"-site:{domain}" for domain in request.exclude_domains[:_MAX_SITES]]
    suffix = "".join(f" {operator}" for operator in operators)
    if len(suffix) > characters // 2:
        return shortened(request.query, characters, words)
    return shortened(request.query, characters - len(suffix), words - len(operators)) + suffix


def shortened(query: str, characters: int, words: int = 100) -> str:
    """The start of the query that fits, ending at a word's end if it has words."""
    query = " ".join(query.split()[:words])
    if len(query) <= characters:
        return query
    return query[: characters + 1].rpartition(" ")[0] or query[:characters]


def keywords(query: str) -> list[str]:
    """The words that carry a query's meaning, with nothing left that a search syntax would act on."""
    parts = _SEPARATORS.split(_CHINESE_QUESTION_WORDS.sub(" ", query.rstrip("?？")))
    words = [part.lstrip("-+#'’").rstrip(".'’") for part in parts]
    words = [word for word in dict.fromkeys(words) if any(map(str.isalnum, word))]
    return [word for word in words if word.lower() not in _STOP_WORDS or word in ("IT", "WHO")] or words


async def all_words_then_any(query: str, find: Callable[[str], Awaitable[list[T]]]) -> list[T]:
    """For a service that wants every word, which few questions survive."""
    words = keywords(query)[:_MAX_KEYWORDS]
    words = [word.lower() for word in words]  # AND, OR and NOT are operators
    found = await find(" ".join(words)) if words else []
    return found if found or len(words) < 2 else await find(" OR ".join(words))


def xml_of(content: bytes) -> "Element":
    from defusedxml import ElementTree

    try:
        root: Element = ElementTree.fromstring(content)
    except (ElementTree.ParseError, ValueError, LookupError):
        raise ServiceError(Message("sources.not_xml")) from None
    return root


@dataclass(frozen=True, slots=True)
class Json:
    """A JSON value in which what is absent is empty: `reply["web"]["results"]` needs no checks on the way."""

    value: object

    def __getitem__(self, name: str) -> "Json":
        return Json(self.value.get(name) if isinstance(self.value, dict) else None)

    def __iter__(self) -> Iterator["Json"]:
        if self.value and not isinstance(self.value, list):
            raise ServiceError(Message("sources.unexpected_shape"))
        return map(Json, self.value if isinstance(self.value, list) else [])

    def __bool__(self) -> bool:
        return bool(self.value)

    def items(self) -> list[tuple[str, "Json"]]:
        return [(name, Json(value)) for name, value in self.value.items()] if isinstance(self.value, dict) else []

    @property
    def text(self) -> str:
        """A string or number as text; "" for anything else."""
        return str(self.value) if type(self.value) in (str, int, float) else ""

    @property
    def unmarked(self) -> str:
        """The text of a field that the service sends as HTML."""
        return html.unescape(_TAG.sub("", self.text))


def post_text(body: Json) -> str:
    """A forum's few tags as paragraphs and blocks of code."""
    parts = ["", *_POST_PARTS.split(body.text)]
    pairs = ((tag, Json(part).unmarked.strip("\n")) for tag, part in zip(parts[::2], parts[1::2], strict=True))
    return "\n\n".join(fenced(text) if tag.startswith("<pre") else text.strip() for tag, text in pairs if text.strip())


def hit_of(row: Json, **names: str) -> Hit:
    """`names` gives the service's name for each of a hit's fields."""
    texts: dict[str, Any] = {field: row[name].text for field, name in names.items()}
    return Hit(**texts)


def unless_error(hits: list[Hit], reply: Json) -> list[Hit]:
    """The hits; but an error that came with a status of 200 must not pass for an empty result."""
    error = reply["error"] or reply["detail"] or reply["message"]
    if error and not hits:
        raise ServiceError(Message("sources.reported_error", detail=str(error.value)[:160]))
    return hits


def fact_sheet(description: str, facts: list[tuple[str, Json]]) -> str:
    """An infobox as one text: its description, then `name: value` for each plain fact."""
    return " ".join([description, *(f"{name}: {value.text};" for name, value in facts if value.text)]).strip(" ;")


class HttpSource(ABC):
    """A subclass only writes a request and parses the reply. `SourcePool` cleans, filters and caches its hits."""

    service: Service
    hit_type: ClassVar[type[Hit]] = Hit  # what the cache and the journal restore its hits as
    key_is_optional: ClassVar[bool] = False

    def __init__(self, api_client: ApiClient, key: str = "") -> None:
        """`key` is the value of the variable that `service.key_variable` names."""
        self._api_client = api_client
        self._key = key

    @property
    def name(self) -> str:
        return self.service.name

    @property
    def address(self) -> str:
        return self._api_client.base_url(self.service)

    @abstractmethod
    async def search(self, request: SearchRequest) -> list[Hit]: ...

    async def _get(self, path: str, params: Mapping[str, Any], headers: Mapping[str, str] | None = None) -> Json:
        return await self._request("GET", path, params=_without_empty(params), headers=headers)

    async def _post(self, path: str, body: Mapping[str, Any], headers: Mapping[str, str]) -> Json:
        return await self._request("POST", path, json=_without_empty(body), headers=headers)

    async def _request(self, method: str, path: str, **options: Any) -> Json:
        return Json(decode(await self._api_client.request(self.service, method, path, **options), dict))


def _without_empty(options: Mapping[str, Any]) -> dict[str, Any]:
    """Services refuse nulls and empty lists."""
    return {name: value for name, value in options.items() if value not in (None, "", ())}
