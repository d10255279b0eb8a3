"""A script that runs Chromium and crawl4ai. It reads requests from stdin and writes replies to stdout, as JSON lines.

It is a process of its own for two reasons. crawl4ai loads `.env`, prints and writes to the home folder when it is
imported. And the end of stdin tells it to take Chromium down, also when its parent was killed.
"""

import asyncio
import itertools
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

_UNWANTED_FEATURES = (
    *("AutofillServerCommunication", "MediaRouter", "OptimizationHints", "Translate", "WebRtcHideLocalIpsWithMdns"),
    # Each of these starts one more process for every page.
    *("PreloadTopChromeWebUI", "SpareRendererForSitePerProcess", "WebUIOmniboxAimPopup", "WebUIOmniboxPopup"),
    "BackForwardCache",  # Playwright does not notice a page that comes out of it
)
_FLAGS = (
    "--headless",
    "--remote-debugging-port=0",
    "--disable-gpu",
    "--no-first-run",
    "--no-startup-window",
    "--mute-audio",
    "--password-store=basic",
    "--use-mock-keychain",
    "--disable-extensions",
    "--disable-crash-reporter",
    "--blink-settings=imagesEnabled=false",
    "--disable-remote-fonts",
    "--js-flags=--max-old-space-size=512",
    # Each page brings its own proxy. All else, such as the browser's own traffic, has no way out.
    "--proxy-server=http://nowhere.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    f"--disable-features={','.join(_UNWANTED_FEATURES)}",
)
# Some of the browser's own traffic would take a page's proxy, such as a probe after each certificate error.
_PREFERENCES = {
    "alternate_error_pages": {"enabled": False},
    "autofill": {"profile_enabled": False, "credit_card_enabled": False},
    "net": {"network_prediction_options": 2},
    "safebrowsing": {"enabled": False},
}
_DEBUGGER = re.compile(r"DevTools listening on (ws://\S+)")
_NETWORK_ERROR = re.compile(r"net::\w+")
_TEXT_LENGTH = "document.body ? document.body.innerText.length : 0"
_POLL_SECONDS = 0.1
_MIN_FULL_PAGE = 500  # characters
_MAX_SETTLING_SECONDS = 5.0
_SHARE_FOR_SETTLING = 0.6  # of the time left; the rest is for handing the page over


class _Tab:
    """Watches one page, to tell when its scripts have done their work."""

    def __init__(self, deadline: float) -> None:
        self.context: Any = None
        self.status = 200
        self.network_error = ""
        self.deadline = deadline
        self._requests = 0

    def watch(self, page: Any, context: Any) -> None:
        self.context = context
        page.on("request", lambda _: self._count(1))
        page.on("requestfinished", lambda _: self._count(-1))
        page.on("requestfailed", lambda _: self._count(-1))
        page.on("requestfailed", self._note_failure)
        page.on("response", self._note_status)

    def _count(self, change: int) -> None:
        self._requests += change

    def _note_failure(self, request: Any) -> None:
        if _is_main_frame(request):
            self.network_error = request.failure

    def _note_status(self, response: Any) -> None:
        if _is_main_frame(response.request):
            self.status = response.status

    async def settle(self, page: Any) -> None:
        """Wait until the text stops changing and no request is under way."""
        active = time.time()
        end = active + min(_MAX_SETTLING_SECONDS, (self.deadline - active) * _SHARE_FOR_SETTLING)
        length = 0
        while time.time() < min(end, active + _quiet_seconds(length)):
            await asyncio.sleep(_POLL_SECONDS)
            before, length = length, await _text_length(page)
            if length != before or self._requests > 0:
                active = time.time()


def _is_main_frame(request: Any) -> bool:
    try:
        return bool(request.is_navigation_request() and request.frame.parent_frame is None)
    except Exception:  # its frame is gone, or not there yet
        return False


def _quiet_seconds(text_length: int) -> float:
    return 0.4 if text_length > _MIN_FULL_PAGE else 1.2


async def _text_length(page: Any) -> int:
    try:
        return int(await page.evaluate(_TEXT_LENGTH))
    except Exception:  # it is on its way to another address
        return 0


class _Worker:
    def __init__(self, program: str, folder: str, user_agent: str, idle_seconds: str, max_characters: str) -> None:
        self._program = program
        self._folder = folder
        self._user_agent = f"Mozilla/5.0 (compatible) {user_agent}"
        self._idle_seconds = float(idle_seconds)
        self._max_characters = int(max_characters)
        self._chromium: subprocess.Popen[str] | None = None
        self._requests: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self._drivers: dict[int, tuple[Any, _Tab]] = {}  # by browsing session
        self._questions: dict[int, asyncio.Future[bool]] = {}
        self._question_ids = itertools.count()
        self._replies = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # whatever a library prints stays out of the replies

    async def run(self) -> NoReturn:
        threading.Thread(target=self._listen, args=(asyncio.get_running_loop(),), daemon=True).start()
        try:
            crawler = await self._start()
        except Exception as error:
            self._send({"error": _first_line(error)})
        else:
            await self._serve(crawler)
        finally:
            self._end()

    def _listen(self, loop: asyncio.AbstractEventLoop) -> None:
        try:
            for line in sys.stdin.buffer:
                loop.call_soon_threadsafe(self._requests.put_nowait, json.loads(line))
        finally:
            self._end()

    def _end(self) -> NoReturn:
        if self._chromium:
            self._chromium.kill()
            time.sleep(0.2)  # its helpers write to the folder until they notice
        shutil.rmtree(self._folder, ignore_errors=True)
        if sys.platform != "win32":
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(0)

    async def _start(self) -> Any:
        folders = ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "CRAWL4_AI_BASE_DIRECTORY")
        os.environ.update(dict.fromkeys(folders, self._folder))
        os.chdir(self._folder)
        os.environ["TMPDIR"] = "."  # Chromium puts a socket there, and a socket's path must be short
        os.environ.update(PYTHON_DOTENV_DISABLED="1", LITELLM_LOCAL_MODEL_COST_MAP="True", NO_PROXY="*", no_proxy="*")
        debugger_url = asyncio.get_running_loop().run_in_executor(None, self._launch)  # while crawl4ai is imported

        from crawl4ai import BrowserConfig
        from crawl4ai.async_crawler_strategy import AsyncPlaywrightCrawlerStrategy

        config = BrowserConfig(
            browser_mode="custom",
            cdp_url=await debugger_url,
            create_isolated_context=True,
            user_agent=self._user_agent,
            ignore_https_errors=False,
            accept_downloads=False,
            verbose=False,
        )
        crawler = AsyncPlaywrightCrawlerStrategy(browser_config=config)
        crawler.set_hook("on_browser_created", self._end_with)
        crawler.set_hook("on_page_context_created", _watch)
        crawler.set_hook("before_retrieve_html", _settle)
        await crawler.start()
        return crawler

    def _launch(self) -> str:
        """Start Chromium, and return the address at which it can be driven."""
        profile = Path(self._folder, "profile")
        (profile / "Default").mkdir(parents=True)
        (profile / "Default" / "Preferences").write_text(json.dumps(_PREFERENCES))
        as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []  # or it will not start
        command = [self._program, *_FLAGS, *as_root, f"--user-data-dir={profile}"]
        self._chromium = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, errors="replace")
        log, line = self._chromium.stderr or (), "it ended at once"
        for line in log:
            if found := _DEBUGGER.search(line):
                threading.Thread(target=deque, args=(log, 0), daemon=True).start()  # a full pipe would stall it
                return found[1]
        self._send({"error": line.strip()[:160]})
        return self._end()  # now, and not when the import is done

    def _end_with(self, browser: Any, **_: Any) -> None:
        self._browser = browser
        browser.on("disconnected", lambda _: self._end())

    async def _serve(self, crawler: Any) -> None:
        """Returns when idle."""
        tasks: set[asyncio.Task[None]] = set()
        while True:
            try:
                request = await asyncio.wait_for(self._requests.get(), self._idle_seconds)
            except TimeoutError:
                if not tasks:
                    return
            else:
                tasks.add(task := asyncio.create_task(self._answer(crawler, request)))
                task.add_done_callback(tasks.discard)

    async def _answer(self, crawler: Any, request: dict[str, Any]) -> None:
        if "question" in request:
            self._questions.pop(request["question"]).set_result(request["allowed"])
            return
        if "close" in request:
            if closed := self._drivers.pop(request["close"], None):
                await closed[0].aclose()
            return
        tab = _Tab(request["deadline"])
        try:
            async with asyncio.timeout(request["deadline"] - time.time()):
                page = await (self._act(request) if "action" in request else self._render(crawler, request, tab))
                html = page["html"][: self._max_characters]
                self._send({"id": request["id"], "page": page | {"html": html, "cut": html != page["html"]}})
        except TimeoutError:
            self._send({"id": request["id"], "timed_out": True})
        except Exception as error:
            if self._chromium and self._chromium.poll() is not None:
                self._end()  # unanswered, the page is tried again in a new browser
            self._send({"id": request["id"], "error": _first_line(error)})
        if tab.context:
            with suppress(Exception):
                await tab.context.close()

    async def _render(self, crawler: Any, request: dict[str, Any], tab: _Tab) -> dict[str, Any]:
        from crawl4ai import CrawlerRunConfig, ProxyConfig

        # crawl4ai keeps a context for each proxy and name, so a new name gives a page cookies and storage of its own.
        proxy = ProxyConfig(request["proxy"], username=f"page-{request['id']}", password="unused")
        config = CrawlerRunConfig(
            proxy_config=proxy, shared_data={"tab": tab}, wait_until="commit", delay_before_return_html=0
        )
        response = await crawler.crawl(request["url"], config)
        if not response.redirected_url.startswith(("http://", "https://")):
            raise RuntimeError(tab.network_error or "a script left the web")
        return {"url": response.redirected_url, "html": response.html, "status": tab.status}

    async def _act(self, request: dict[str, Any]) -> dict[str, Any]:
        from opendeep.reading.browser.driver import Driver

        if request["session"] not in self._drivers:
            driver, tab = Driver(partial(self._may_open, request["session"])), _Tab(0)
            await driver.start(self._browser, request["proxy"], self._user_agent)
            tab.watch(driver.page, None)
            self._drivers[request["session"]] = driver, tab
        driver, tab = self._drivers[request["session"]]
        tab.deadline = request["deadline"]
        await driver.act(request["action"])
        await tab.settle(driver.page)
        screen: dict[str, Any] = await driver.screen()
        return screen

    async def _may_open(self, session: int, url: str) -> bool:
        number = next(self._question_ids)
        answer: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._questions[number] = answer
        self._send({"id": number, "session": session, "may_open": url})
        return await answer

    def _send(self, reply: dict[str, Any]) -> None:
        self._replies.write(json.dumps(reply, ensure_ascii=False).encode(errors="replace") + b"\n")
        self._replies.flush()


def _watch(page: Any, context: Any, config: Any) -> None:
    config.shared_data["tab"].watch(page, context)


async def _settle(page: Any, context: Any, config: Any) -> None:
    await config.shared_data["tab"].settle(page)


def _first_line(error: Exception) -> str:
    network = _NETWORK_ERROR.search(str(error))
    return network[0] if network else (str(error).strip().partition("\n")[0][:160] or type(error).__name__)


if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[3]))  # for a checkout that is not installed
    asyncio.run(_Worker(*sys.argv[1:]).run())
