"""The client behind the servers, with what only they need of it."""

from dataclasses import replace

from opendeep.client import AsyncOpenDeep
from opendeep.core.documents import Document
from opendeep.core.events import Listener
from opendeep.ranking.quality import is_furniture
from opendeep.runtime import bridge
from opendeep.runtime.run import Run


class Engine(AsyncOpenDeep):
    @property
    def has_model(self) -> bool:
        return self._runner.components().models.reasoning is not None

    async def check_models(self) -> None:
        await bridge.relay(self._runner.components().models.check())

    async def read(self, url: str, on_event: Listener) -> Document:
        """A whole page without its menus and footers. `on_event` is called from another thread."""

        async def read_page() -> Document:
            with self._runner.tracker.job():
                search = self._runner.components().search
                await search.get_ready(on_event)
                page = await search.page_reader.read(
                    url, Run(on_event=on_event), seconds=search.settings.search_seconds
                )
                doubted = await bridge.compute(search.quality.boilerplate, page)
            # The classifier alone would take the short lines of a list too, and no query brings them back here.
            kept = (block for n, block in enumerate(page.blocks) if not (n in doubted and is_furniture(block)))
            return replace(page, blocks=tuple(kept) or page.blocks)

        return await bridge.relay(read_page())
