"""A research run from end to end."""

from opendeep.agents.state import AgentDeps
from opendeep.components import Components
from opendeep.core.answers import Report
from opendeep.research.assembly import assemble
from opendeep.research.context import ResearchContext, share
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
    settings = components.settings
    async with remote_tools(settings.mcp_servers, run) as remote:
        deps = AgentDeps.of(components, remote)
        search = SharedSearch(components.search, request.profile, deps.result_tokens, settings.time_range)
        labels = Labels(language_of(request.question, settings.language), components.prompts)
        context = ResearchContext(request, settings.agent, deps, search, labels, failures=list(remote.failures))
        dossier = await (
            revise(context, run, request.revision) if request.revision else _new_report(context, run, user)
        )
    return await bridge.compute(assemble, context, run, dossier), dossier


async def _new_report(context: ResearchContext, run: Run, user: UserCallbacks) -> ResearchState:
    dossier = ResearchState(version=1, plan=await agree_on_plan(context, run, user))
    if findings := await investigate(context, run, dossier, dossier.plan.questions):
        sections = await outline(context, run.part("outline", share(run, "outline", _FOR_OUTLINE)), dossier, findings)
        dossier.sections = await Writer(context, dossier).write(run, sections, [True] * len(sections))
    return dossier
