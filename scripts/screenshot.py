"""Takes the manual's picture of a running app: it researches a topic, and picks a point of a chart.

python scripts/screenshot.py http://127.0.0.1:7860 "A topic with figures"
"""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).parent.parent / "docs" / "app.png"
ONLY_LOOPBACK = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
PATIENCE_MS = 1_800_000  # a small model on a CPU is slow


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("url")
    parser.add_argument("topic")
    parser.add_argument("--out", type=Path, default=PICTURE)
    options = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=ONLY_LOOPBACK)
        tab = browser.new_page(viewport={"width": 1280, "height": 860}, reduced_motion="reduce")
        tab.goto(options.url)
        tab.locator("#rail a").first.wait_for()
        tab.get_by_role("radio", name="Research").check()
        tab.locator("#question textarea").fill(options.topic)
        tab.keyboard.press("Enter")
        tab.get_by_role("button", name="Start research").click(timeout=PATIENCE_MS)
        (point := tab.locator(".chart [data-do=cite]").nth(1)).wait_for(timeout=PATIENCE_MS)
        tab.locator(".report table").first.evaluate("table => scrollBy(0, table.getBoundingClientRect().top - 70)")
        point.click()
        tab.wait_for_timeout(1000)  # for the quote to scroll into view
        tab.screenshot(path=options.out)


if __name__ == "__main__":
    main()
