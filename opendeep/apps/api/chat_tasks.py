"""Tells a chat app's own prompts, for a title, tags or suggestions, from the user's questions.

They hold the whole chat, so they must never become a search query.
"""

import json
import re

from opendeep.core.text import one_line

_OPENING = 600  # characters in which an app states its task
_MAX_TITLE = 60
_THE_CHAT = r"(?:the|this|our|following|above) (?:conversation|chat|dialogue)\b(?! (?:between|with|in|by|about)\b)"
_WRITE = r"\b(?:generate|provide|write|create|suggest|give)\b[^?\n]{0,120}"
_TITLE_TASK = re.compile(
    rf"{_WRITE}\btitle\b(?: \S+){{0,8}} (?:for|of|on|summari[sz]\w+|describ\w+|captur\w+) (?:the )?{_THE_CHAT}"
    rf"|\b(?:give|summari[sz]e) {_THE_CHAT}[^?\n]{{0,60}}\b(?:title|a name)\b"
    r"|\byou are an? \W?(?:[\w-]+ ){0,3}(?:title generator|conversation summari[sz]er)"
    r"|(?:对话|会话|这句话)[^？\n]{0,30}(?:标题|简要主题)(?![^\n]*？)",
    re.IGNORECASE,
)
_OTHER_TASK = re.compile(
    r"\A#+ Task:(?s:.*)(?:chat history|autocompletion system)|reflect the speaker's likely facial expression"
    rf"|{_WRITE}\b(?:tags|follow-?up (?:questions|prompts))\b[^?\n]{{0,80}}\b{_THE_CHAT}",
    re.IGNORECASE,
)
_FIRST_QUESTION = re.compile(r"^\W{0,3}user\W{0,3}:\s*(.+)", re.IGNORECASE | re.MULTILINE)
_JSON_KEY = re.compile(r'\{\s*"(title|tags|follow_ups|queries|text|prompt)"\s*:')


def is_chat_task(prompt: str, instructions: str) -> bool:
    """`prompt` is the last user's turn, and `instructions` the system messages, where some apps put the task."""
    is_wrapped = prompt.startswith("#") and prompt.endswith("</chat_history>")
    openings = (prompt[:_OPENING], instructions[:_OPENING])
    return is_wrapped or any(map(_TITLE_TASK.search, openings)) or bool(_OTHER_TASK.search(openings[0]))


def reply_without_model(prompt: str, first_question: str) -> str:
    """The chat's first question as its title, and no tags or suggestions, in the form that the prompt asks for."""
    asked = _FIRST_QUESTION.search(prompt)
    title = one_line(asked[1] if asked else first_question)[:_MAX_TITLE] or "Search"
    if not (key := _JSON_KEY.search(prompt)):
        return title
    empty = {"title": title, "text": "", "prompt": ""}
    return json.dumps({key[1]: empty.get(key[1], [])}, ensure_ascii=False)
