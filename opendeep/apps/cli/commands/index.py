"""`opendeep index`."""

import math
from argparse import Namespace
from dataclasses import asdict
from typing import Any
from urllib.parse import unquote

from opendeep.apps.cli.parser import given_settings
from opendeep.apps.common import terminal
from opendeep.core.errors import UsageError
from opendeep.core.settings import Settings
from opendeep.core.text import counted, one_line
from opendeep.index.builder import Index
from opendeep.index.catalog import listed_indexes, remove_index, stored_index
from opendeep.index.collection import DocumentCollection
from opendeep.runtime import bridge
from opendeep.runtime.run import Run


def index_command(arguments: Namespace) -> int:
    given = given_settings(arguments)
    named = given.pop("docs", [])
    action, paths = arguments.words[:1], [*arguments.words[1:], *([named] if isinstance(named, str) else named)]
    match action, paths:
        case [] | ["list"], []:
            return _list(Settings.load(**given, docs=()), arguments)
        case ["remove"], [_, *_]:
            return _remove(paths, Settings.load(**given, docs=()), arguments)
        case ["list" | "remove"], _:
            raise UsageError("Use `opendeep index PATH...`, `opendeep index list` or `opendeep index remove PATH...`.")
    paths = paths if action == ["build"] else [*action, *paths]
    return _build(Settings.load(**given, docs=paths or None), arguments)


def _build(settings: Settings, arguments: Namespace) -> int:
    if not settings.docs:
        raise UsageError("Name a folder or file to index: `opendeep index PATH`.")
    documents = DocumentCollection(settings, alone=True)
    job = Run(on_event=None if arguments.quiet else terminal.show_step)
    bridge.wait(documents.update(job, lock_seconds=math.inf, retry=True))
    troubles = [f"{index.root}: {index.trouble}" for index in documents.indexes if index.trouble]
    troubles += [documents.model_failure.reason] if documents.model_failure else []
    if arguments.json:
        failure = {"error": "; ".join(troubles)} if troubles else {}
        terminal.print_json({**failure, "indexes": [_outcome(index) for index in documents.indexes]})
    else:
        for line in (line for index in documents.indexes for line in _lines(index)):
            terminal.print_text(one_line(line))
    for trouble in troubles:
        terminal.say(f"opendeep: {trouble}.")
    return 1 if troubles else 0


def _outcome(index: Index) -> dict[str, Any]:
    return {
        "path": str(index.root),
        "documents": index.state.totals.documents,
        "files_read": index.state.files_read,
        "passed_over": dict(index.state.scan.passed_over),
        "failures": [{"where": address, "reason": reason} for address, reason in index.problems.items()],
    }


def _lines(index: Index) -> list[str]:
    state = index.state
    passed_over = f"; {state.scan.passed_over_note}" if state.scan.passed_over else ""
    return [
        f"{index.root}: {counted(state.totals.documents, 'document')}, {state.files_read:,} read now{passed_over}",
        *(
            f"Failed: {unquote(address.removeprefix(index.address)).lstrip('/') or index.root.name}: {reason}"
            for address, reason in index.problems.items()
        ),
    ]


def _list(settings: Settings, arguments: Namespace) -> int:
    indexes = listed_indexes(settings.home)
    if arguments.json:
        terminal.print_json({"indexes": [asdict(index) for index in indexes]})
        return 0
    if not indexes:
        terminal.say(f"No indexes in {settings.home} yet: `opendeep index PATH` builds one.")
    for index in indexes:
        size = f"{counted(index.documents, 'document')}, {index.problems:,} failed, {index.bytes / 1e6:,.1f} MB"
        terminal.print_text(f"{index.updated}  {index.status:<8}  {one_line(index.path)}  ({size})")
    return 0


def _remove(paths: list[str], settings: Settings, arguments: Namespace) -> int:
    stores = {path: stored_index(path, settings.home) for path in paths}  # a mistyped path stops all
    for path, store in stores.items():
        remove_index(store)
        if not arguments.json:
            terminal.print_text(one_line(f"Removed the index of {path}."))
    if arguments.json:
        terminal.print_json({"removed": list(stores)})
    return 0
