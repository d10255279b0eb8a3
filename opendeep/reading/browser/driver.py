"""Drives one browsing session. It runs in worker.py's process, and lets no request out that could change anything."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

_CONTROLS = Path(__file__).with_name("controls.js").read_text("utf-8")
_MAX_CONTROLS = 3000
_ONE_TAB = "window.open = (url) => { if (url) location.assign(url); return null; };"
_SCROLL = "window.scrollTo(0, document.documentElement.scrollHeight)"
_CLICK_MILLISECONDS = 2000


class Driver:
    def __init__(self, may_open: Callable[[str], Awaitable[bool]]) -> None:
        """`may_open` is asked before each page or frame is requested."""
        self.page: Any = None
        self._may_open = may_open
        self._is_loading = False  # a page may post for its data while it loads, as when it is only rendered
        self._seen: dict[str, Any] = {}

    async def start(self, browser: Any, proxy: str, user_agent: str) -> None:
        context = await browser.new_context(
            proxy={"server": proxy, "bypass": "<-loopback>"},
            user_agent=user_agent,
            accept_downloads=False,
            service_workers="block",  # whose requests would not be routed
        )
        await context.add_init_script(_ONE_TAB)
        await context.route("**/*", self._route)
        await context.route_web_socket(lambda _: True, lambda _: None)  # and so is never connected
        self.page = await context.new_page()
        self.page.on("response", self._note_response)
        self.page.on("download", lambda download: self._seen.update(download=download.url))
        context.on("page", lambda popup: popup.close())

    async def act(self, action: dict[str, Any]) -> None:
        self._seen, self._is_loading, kind = {}, False, action["kind"]
        if kind == "open":
            try:
                await self.page.goto(action["value"], wait_until="commit")
            except Exception as error:
                if "Download is starting" not in str(error):
                    raise
                self._seen["download"] = action["value"]
        elif kind == "back":
            await self.page.go_back(wait_until="commit")
        elif kind == "scroll":
            await self.page.evaluate(_SCROLL)
        else:
            await self._use(action)

    async def _use(self, action: dict[str, Any]) -> None:
        controls = (await self.page.evaluate(_CONTROLS, _MAX_CONTROLS))["controls"]
        alike = [
            n for n, one in enumerate(controls) if (one["kind"], one["label"]) == (action["kind"], action["label"])
        ]
        if action["nth"] >= len(alike):
            self._seen["is_gone"] = True
            return
        control = self.page.locator(f"[data-opendeep='{alike[action['nth']]}']").first
        if action["kind"] == "menu":
            await control.select_option(index=controls[alike[action["nth"]]]["options"].index(action["value"]))
        elif action["kind"] == "search box":
            await control.fill(action["value"])
            await control.press("Enter")
        else:
            try:
                await control.scroll_into_view_if_needed(timeout=_CLICK_MILLISECONDS)
                await control.click(timeout=_CLICK_MILLISECONDS, trial=True)
            except Exception:  # a banner lies over it
                await control.dispatch_event("click")
            else:
                await control.click()

    async def screen(self) -> dict[str, Any]:
        with suppress(Exception):
            await self.page.wait_for_load_state("domcontentloaded")
        shown: dict[str, Any] = await self.page.evaluate(_CONTROLS, _MAX_CONTROLS)
        return shown | self._seen | {"url": self.page.url}

    async def _route(self, route: Any, request: Any) -> None:
        is_navigation = request.is_navigation_request()
        if request.method not in ("GET", "HEAD", "OPTIONS") and (is_navigation or not self._is_loading):
            self._seen["tried_to_send"] = True
        elif not is_navigation or await self._may_open(request.url):
            await route.continue_()
            return
        elif _is_top(request):
            self._seen["refused"] = request.url
        await route.abort("aborted")  # which leaves the page as it is

    def _note_response(self, response: Any) -> None:
        if response.request.is_navigation_request() and _is_top(response.request):
            self._is_loading = 200 <= response.status < 300 and response.status not in (204, 205)
            self._seen["status"] = response.status

    async def aclose(self) -> None:
        with suppress(Exception):
            await self.page.context.close()


def _is_top(request: Any) -> bool:
    try:
        return request.frame.parent_frame is None
    except Exception:  # a popup's frame is not there yet
        return False
