"""Results as JSON values. Programs read these, so a field may be added but never renamed or removed."""

from dataclasses import asdict
from typing import Any

from opendeep.core.answer_text import answer_values
from opendeep.core.answers import Answer
from opendeep.core.evidence import Evidence, Failure


def of_evidence(evidence: Evidence) -> dict[str, Any]:
    passages = [{"id": passage.id, **asdict(passage)} for passage in evidence.passages]
    return {**asdict(evidence), "passages": passages}


def failure(command: str, message: str, run_id: str) -> dict[str, Any]:
    """The command's usual shape, so that a reader finds the fields it expects, and `error`."""
    failures = (Failure(where="opendeep", reason=message),)
    usual: dict[str, Any] = {}
    if command == "search":
        usual = of_evidence(Evidence(query="", failures=failures, outage=True))
    elif command in ("ask", "research", "resume"):
        usual = answer_values(Answer(question="", text=message, stop_reason="error", failures=failures, run_id=run_id))
    return {"error": message, **usual}
