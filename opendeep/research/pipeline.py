"""A research run from end to end."""

from opendeep.agents.deps import Kit
from opendeep.components import Parts
from opendeep.core.answers import Report
from opendeep.research.assembly import assemble
from opendeep.research.budget import share
from opendeep.research.context import Desk
from opendeep.research.labels import Words, language_of
from opendeep.research.outline import outline
from opendeep.research.request import Commission
from opendeep.research.revision import revise
from opendeep.research.scope import agree_on_plan
from opendeep.research.shared_search import SharedSearch
from opendeep.research.state import Dossier
from opendeep.research.supervisor import investigate
from opendeep.research.writer import Writer
from opendeep.runtime import bridge
from opendeep.runtime.callbacks import User
from opendeep.runtime.run import Run
from opendeep.tools.mcp import remote_tools

_FOR_OUTLINE = 0.25  # of what is left for writing


async def conduct(commission: Commission, run: Run, parts: Parts, user: User) -> tuple[Report, Dossier]:
    """The end of the budget gives a Report too. An error is raised only where resuming would lose nothing."""
    assert parts.models.reasoning
    async with remote_tools(parts.settings, run) as remote:
        kit = Kit(
            search=parts.search,
            model=parts.models.reasoning,
            judge=parts.models.judge,
            prompts=parts.prompts,
            services=parts.services,
            settings=parts.settings,
            remote=remote,
            withheld=frozenset({"calculate"} if commission.profile.read_only else ()),
        )
        words = Words(language_of(commission.question, parts.settings.language), parts.prompts)
        desk = Desk(commission, kit, SharedSearch(parts.search, commission.profile, kit.result_tokens), words)
        desk.failures += remote.failures
        dossier = await (revise(desk, run, commission.revision) if commission.revision else _afresh(desk, run, user))
    return await bridge.compute(assemble, desk, run, dossier), dossier


async def _afresh(desk: Desk, run: Run, user: User) -> Dossier:
    dossier = Dossier(version=1, plan=await agree_on_plan(desk, run, user))
    if findings := await investigate(desk, run, dossier, dossier.plan.questions):
        sections = await outline(desk, run.part("outline", share(run, "outline", _FOR_OUTLINE)), dossier, findings)
        dossier.sections = await Writer(desk, dossier).write(run, sections, [True] * len(sections))
    return dossier
