"""A research run from end to end."""

from opendeep.agents.deps import AgentDeps
from opendeep.components import Components
from opendeep.core.answers import Report
from opendeep.research.assembly import assemble
from opendeep.research.budget import share
from opendeep.research.context import ResearchContext
from opendeep.research.labels import Labels, language_of
from opendeep.research.outline import outline
from opendeep.research.request import ResearchRequest
from opendeep.research.revision import revise
from opendeep.research.scope import agree_on_plan
from opendeep.research.shared_search import SharedSearch
from opendeep.research.state import ResearchState
from opendeep.research.supervisor import investigate
from opendeep.research.writer import Writer
from opendeep.runtime import bridge
from opendeep.runtime.callbacks import UserCallbacks
from opendeep.runtime.run import Run
from opendeep.tools.mcp import remote_tools

_FOR_OUTLINE = 0.25  # of what is left for writing


async def run_research(
    request: ResearchRequest, run: Run, components: Components, user: UserCallbacks
) -> tuple[Report, ResearchState]:
    """The end of the budget gives a Report too. An error is raised only where resuming would lose nothing."""
    assert components.models.reasoning
    async with remote_tools(components.settings, run) as remote:
        deps = AgentDeps(
            search=components.search,
            model=components.models.reasoning,
            judge=components.models.judge,
            prompts=components.prompts,
            api_client=components.api_client,
            settings=components.settings,
            remote=remote,
            withheld=frozenset({"calculate"} if request.profile.read_only else ()),
        )
        words = Labels(language_of(request.question, components.settings.language), components.prompts)
        context = ResearchContext(
            request,
            deps,
            SharedSearch(components.search, request.profile, deps.result_tokens, components.settings.time_range),
            words,
        )
        context.failures += remote.failures
        dossier = await (revise(context, run, request.revision) if request.revision else _afresh(context, run, user))
    return await bridge.compute(assemble, context, run, dossier), dossier


async def _afresh(context: ResearchContext, run: Run, user: UserCallbacks) -> ResearchState:
    dossier = ResearchState(version=1, plan=await agree_on_plan(context, run, user))
    if findings := await investigate(context, run, dossier, dossier.plan.questions):
        sections = await outline(context, run.part("outline", share(run, "outline", _FOR_OUTLINE)), dossier, findings)
        dossier.sections = await Writer(context, dossier).write(run, sections, [True] * len(sections))
    return dossier
