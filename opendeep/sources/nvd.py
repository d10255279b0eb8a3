"""NIST's National Vulnerability Database: a CVE by its id, or a product's newest and known exploited CVEs."""

import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import quote

import httpx

from opendeep.core.errors import ServiceError
from opendeep.core.evidence import Hit
from opendeep.core.messages import Message
from opendeep.core.protocols import SearchRequest
from opendeep.net.api_client import ApiClient, Service, key_refused, refused
from opendeep.sources.advisories import AdvisorySource, cve_ids, product_words, section
from opendeep.sources.base import Json

_KEY_VARIABLE = "NVD_API_KEY"
_SET_KEY = Message("sources.set_key", variable=_KEY_VARIABLE)
_PAGE = 50
_SECONDS = 45.0  # room for waiting its turn
_WITH_KEY_INTERVAL = 0.6
_BOUNDS = {
    "versionStartIncluding": "from {}",
    "versionStartExcluding": "after {}",
    "versionEndIncluding": "up to and including {}",
    "versionEndExcluding": "before {}",
}
_USEFUL_TAGS = ("Vendor Advisory", "Patch", "Mitigation", "Release Notes", "US Government Resource")


def _explain(response: httpx.Response) -> str | None:
    """NVD refuses with an empty 404, and gives the cause in a header."""
    message = response.headers.get("message", "")
    if "apikey" in message.lower():
        return key_refused(_KEY_VARIABLE)
    if response.status_code == 403:
        return Message("net.with_hint", cause=Message("net.rate_limited_for", seconds=30), hint=_SET_KEY)
    return refused(message[:160]) if message else None


class Nvd(AdvisorySource):
    service = Service(
        "nvd",
        "https://services.nvd.nist.gov",
        _KEY_VARIABLE,
        min_interval=6.0,
        rate_limit_hint=_SET_KEY,
        explain=_explain,
    )
    key_is_optional = True

    def __init__(self, api_client: ApiClient, key: str = "") -> None:
        super().__init__(api_client, key)
        self._headers = {"apiKey": key} if key else {}
        if self._headers:
            self.service = replace(self.service, min_interval=_WITH_KEY_INTERVAL)

    async def search(self, request: SearchRequest) -> list[Hit]:
        if ids := cve_ids(request.query):
            return [_hit(record) for cve in ids for record in await self._by_id(cve)]
        words = product_words(request.query)
        for count in range(len(words), 0, -1):  # a description must have every word
            if records := await self._by_product(" ".join(words[:count])):
                return [_hit(record) for record in records[: request.count]]
        return []

    async def _by_id(self, cve: str) -> list[Json]:
        async def ask() -> list[Json]:
            return _records(await self._ask(f"cveId={cve}"))

        return await self._once(cve, ask)

    async def _by_product(self, product: str) -> list[Json]:
        async def ask() -> list[Json]:
            query = f"keywordSearch={quote(product, safe='')}&noRejected&resultsPerPage={_PAGE}"
            pages = [await self._ask(query)]
            if (total := int(pages[0]["totalResults"].text)) > _PAGE:  # the oldest come first
                pages += [await self._ask(f"{query}&startIndex={total - _PAGE}"), await self._ask(f"{query}&hasKev")]
            records = {record["id"].text: record for page in pages for record in _records(page)}
            return sorted(records.values(), key=_urgency, reverse=True)

        return await self._once(product, ask)

    async def _ask(self, query: str) -> Json:
        """The query is written out, since NVD's switches take no value."""
        seconds = self._api_client.timeout(_SECONDS)
        reply = await self._request("GET", f"/rest/json/cves/2.0?{query}", headers=self._headers, timeout=seconds)
        if not reply["totalResults"].text.isdecimal():
            raise ServiceError(Message("sources.other_service", service="NVD"))
        return reply


def _records(reply: Json) -> list[Json]:
    return [entry["cve"] for entry in reply["vulnerabilities"] if entry["cve"]["id"].text]


def _urgency(record: Json) -> tuple[bool, str]:
    return bool(record["cisaExploitAdd"]), record["published"].text


def _hit(record: Json) -> Hit:
    cve = record["id"].text
    description = next((entry["value"].text for entry in record["descriptions"] if entry["lang"].text == "en"), "")
    status = record["vulnStatus"].text and f"The status of {cve} in NVD is {record['vulnStatus'].text}."
    references = sorted(record["references"], key=lambda link: not any(t.text in _USEFUL_TAGS for t in link["tags"]))
    sections = (
        section("Description", [description, status]),
        section("Affected versions", _affected(cve, record)),
        section("Severity", _severity(cve, record)),
        section("Known exploitation", _exploitation(cve, record)),
        section("Advisories and fixes", (_reference(cve, link) for link in references)),
    )
    return Hit(
        url=f"https://nvd.nist.gov/vuln/detail/{cve}",
        title=f"NVD: {cve} {record['cisaVulnerabilityName'].text}",
        snippet=description,
        date=record["published"].text,
        text="\n\n".join(filter(None, sections)),
    )


def _affected(cve: str, record: Json) -> Iterator[str]:
    matches = (match for group in record["configurations"] for node in group["nodes"] for match in node["cpeMatch"])
    for match in matches:
        fields = [field.replace("\\", "").replace("_", " ") for field in re.split(r"(?<!\\):", match["criteria"].text)]
        if match["vulnerable"] and len(fields) > 6:  # the others are platforms that it runs on
            vendor, product, *version = fields[3:7]
            exact = " ".join(part for part in version if part not in ("*", "-"))
            bounds = [words.format(match[name].text) for name, words in _BOUNDS.items() if match[name].text]
            versions = (
                f"versions {' and '.join(bounds)}" if bounds else f"version {exact}" if exact else "version not stated"
            )
            yield f"{cve} affects {vendor} {product}, {versions}."


def _severity(cve: str, record: Json) -> Iterator[str]:
    for metric in (metric for name, metrics in record["metrics"].items() if "cvss" in name for metric in metrics):
        data = metric["cvssData"]
        rating = data["baseSeverity"].text or metric["baseSeverity"].text
        yield (
            f"{cve} has a CVSS {data['version'].text} base score of {data['baseScore'].text}, severity {rating}, "
            f"according to {metric['source'].text or 'NVD'} (vector {data['vectorString'].text})."
        )
    if weaknesses := [entry["value"].text for weakness in record["weaknesses"] for entry in weakness["description"]]:
        yield f"The weakness behind {cve} is classed as {', '.join(dict.fromkeys(weaknesses))}."


def _exploitation(cve: str, record: Json) -> Iterator[str]:
    catalogue = "CISA's Known Exploited Vulnerabilities catalog"
    if not (added := record["cisaExploitAdd"].text):
        yield f"NVD does not list {cve} as being in {catalogue}, which does not rule out exploitation."
        return
    yield f"{cve} is known to be exploited: it was added to {catalogue} on {added}."
    if action := record["cisaRequiredAction"].text:
        yield f"The fix that CISA requires for {cve}, due {record['cisaActionDue'].text}: {action}"


def _reference(cve: str, link: Json) -> str:
    """A defender's brief does not send its reader to exploit code."""
    tags = [tag.text for tag in link["tags"]]
    if "Exploit" in tags and not set(tags) & set(_USEFUL_TAGS):
        return ""
    return f"{', '.join(tags) or 'Reference'} for {cve}: {link['url'].text}"
