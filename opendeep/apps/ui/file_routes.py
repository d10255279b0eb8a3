"""The routes for uploads and exports. Gradio's own go through a cache that all visitors share."""

import asyncio
from dataclasses import fields
from datetime import date
from importlib.util import find_spec

from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from opendeep.apps.ui.threads import ThreadTurn
from opendeep.apps.ui.translation import Translator, UiError
from opendeep.apps.ui.visitors import Visitor
from opendeep.client_core import ClientCore
from opendeep.core.answer_text import answer_values, evidence_values
from opendeep.core.answers import Answer, Plan, Report
from opendeep.core.errors import OpenDeepError, ReadError, describe
from opendeep.core.messages import plain
from opendeep.core.urls import file_url
from opendeep.factcheck.output import check_page
from opendeep.reading.files import FileReader
from opendeep.research.export import exported, json_file
from opendeep.research.text import language_of
from opendeep.runtime import bridge
from opendeep.tables.export import exported_table

_MAX_PARALLEL_UPLOADS = 4  # each is held in memory
_UPLOAD_SECONDS = 300


def formats_of(kind: str) -> tuple[str, ...]:
    if kind == "research":
        return ("md", "html", *(("pdf",) if find_spec("typst") else ()), "docx", "json")
    return {"ask": ("md", "json"), "table": ("xlsx", "csv", "md", "json"), "check": ("html", "json")}.get(
        kind, ("json",)
    )


def explained(error: UiError | OpenDeepError, visitor: Visitor, words: Translator) -> str:
    return visitor.without_paths(words.refusal(error) if isinstance(error, UiError) else words.message(describe(error)))


class FileRoutes:
    def __init__(self, client: ClientCore) -> None:
        self._client = client
        self._reader = FileReader()
        self._uploading = asyncio.Semaphore(_MAX_PARALLEL_UPLOADS)
        self.routes = [
            Route("/uploads/{name}", self._upload, methods=["PUT"]),
            Route("/exports/{thread}/{turn}.{ending}", self._export),
        ]

    async def _upload(self, request: Request) -> Response:
        uploads = request.state.visitor.uploads
        try:
            name = uploads.admit(request.path_params["name"], int(request.headers["content-length"]))
            async with self._uploading:
                content = await asyncio.wait_for(request.body(), _UPLOAD_SECONDS)
                try:  # parsed now, so that an unreadable file is refused at once
                    await bridge.relay(self._reader.check(content, file_url(name)))
                except ReadError as problem:
                    raise UiError("unreadable_file", name=name, reason=describe(problem)) from None
            uploads.add(name, content)
        except (ClientDisconnect, TimeoutError):
            return _refused(UiError("upload_broke_off", name=name), request, 408)
        except (UiError, OpenDeepError) as error:
            return _refused(error, request, 400)
        return Response(status_code=204)

    def _export(self, request: Request) -> Response:
        visitor, asked = request.state.visitor, request.path_params
        try:
            turn = visitor.threads.read(asked["thread"]).turn(asked["turn"])
            if asked["ending"] not in formats_of(turn.kind):
                raise UiError("nothing_to_export")
            content = self._content(turn, asked["ending"], visitor)
        except (UiError, OpenDeepError) as error:
            return _refused(error, request, 404 if isinstance(error, UiError) else 500)
        headers = {"Content-Disposition": f'attachment; filename="opendeep-{turn.id}.{asked["ending"]}"'}
        return Response(content, headers=headers, media_type="application/octet-stream")

    def _content(self, turn: ThreadTurn, ending: str, visitor: Visitor) -> bytes:
        if turn.evidence:
            return json_file(evidence_values(plain(visitor.without_paths(turn.evidence))))
        if turn.check:
            check = plain(visitor.without_paths(turn.check))
            return check_page(check) if ending == "html" else json_file(answer_values(check))
        if not (answer := self._client.stored_answer(turn.id)):
            raise UiError("nothing_to_export")
        answer = plain(visitor.without_paths(answer))
        if ending == "json":
            return json_file(answer_values(answer))
        if turn.kind == "table":
            if not answer.data:
                raise UiError("nothing_to_export")
            return exported_table(answer, f".{ending}")
        return exported(answer if isinstance(answer, Report) else _as_report(answer), f".{ending}")


def _as_report(answer: Answer) -> Report:
    return Report(
        **{spec.name: getattr(answer, spec.name) for spec in fields(answer)},
        title=answer.question,
        plan=Plan(title=answer.question, brief="", questions=()),
        language=language_of(answer.question),
        date=date.fromisoformat(answer.run_id[:8]).isoformat(),
    )


def _refused(error: UiError | OpenDeepError, request: Request, status: int) -> Response:
    words = Translator(request.headers.get("accept-language", ""))
    return PlainTextResponse(explained(error, request.state.visitor, words), status)
