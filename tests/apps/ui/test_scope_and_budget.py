"""What the screen shows is what is searched and spent."""

import io
import json
import re
import threading
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.apps.ui.stage import PATIENCE, app_with, button, send, settings_of, texts, until
from tests.apps.ui.test_keeping_work import choose, plan
from tests.features.tables import locks
from tests.features.tables.test_own_rows import own_workbook
from tests.support.model import error_reply
from tests.support.research_team import TOPIC, Team, purpose
from tests.support.towers import FACT, QUESTION, search_then_answer
from tests.support.web import Reply

CONTRACT = "Greta Voss has a salary of 91,500 euros."
PRICES = {"input_cost_per_token": 1e-6, "output_cost_per_token": 1e-5}


def upload(tab, name, text):
    tab.locator("#attach input").set_input_files({"name": name, "mimeType": "text/plain", "buffer": text.encode()})
    expect(tab.locator(".file", has_text=name)).to_be_visible()


def switch(tab, name):
    tab.get_by_role("radio", name=name, exact=True).check()


def about_the_salary(request):
    if len(request["messages"]) == 2:
        return "<code>print(open_search('Greta Voss salary'))</code>"
    return f"<code>final_answer('{CONTRACT[:-1]} [1].')</code>"


def was_told_the_salary(app):
    return "91,500" in json.dumps(app.model.requests)


@pytest.mark.slow
def test_a_list_stays_off_the_web_while_the_switch_is_on_my_files(app, open_tab):
    app.script.says = locks.team([], lambda request: {})
    tab = open_tab(app.url)
    upload(tab, "people.csv", "City,Contact name\nOsk,Greta Voss\n")
    switch(tab, "Table")
    tab.locator("#question textarea").fill("our contacts")
    tab.locator("#columns input").fill("Population")
    button(tab, "Fill in people.csv").click()
    expect(tab.get_by_role("alert")).to_contain_text("choose “Both” to look up its rows on the web")
    assert (app.web.requests, app.model.requests) == ([], [])

    upload(tab, "census.txt", "Osk has a population of 900.")
    button(tab, "Fill in people.csv").click()
    expect(tab.locator(".lookups")).to_contain_text("Only your files are searched, and not the web.")
    button(tab, "Look up").click()
    expect(tab.locator(".exports")).to_have_count(1)
    assert (app.web.requests, bool(app.model.requests)) == ([], True)

    switch(tab, "Both")
    tab.locator("#question textarea").fill("our contacts")
    button(tab, "Fill in people.csv").click()
    button(tab, "Look up").click()
    expect(tab.locator(".exports")).to_have_count(2)
    assert [request.query["q"] for request in app.web.asked("/search")] == ["Osk City Population"]


@pytest.mark.slow
def test_nothing_of_a_removed_file_reaches_a_follow_up_with_the_web(app, open_tab):
    app.script.says = about_the_salary
    tab = open_tab(app.url)
    upload(tab, "contract.txt", CONTRACT)
    upload(tab, "menu.txt", "Soup is served on Mondays.")
    send(tab, "What does Greta earn?")
    expect(tab.locator(".prose-of-answer")).to_contain_text("91,500")
    button(tab, "Remove contract.txt").click()
    expect(tab.locator(".file")).to_have_count(1)
    app.script.says = search_then_answer
    app.model.requests.clear()
    switch(tab, "Both")
    send(tab, "Is that a usual salary?")
    expect(tab.locator(".exports")).to_have_count(2)
    expect(tab.locator(".left-out")).to_contain_text("An earlier answer was not given")
    assert (bool(app.web.asked("/search")), was_told_the_salary(app)) == (True, False)

    button(tab, "Remove menu.txt").click()
    expect(tab.locator(".file")).to_have_count(0)
    upload(tab, "contract.txt", CONTRACT)
    expect(tab.get_by_role("radio", name="My files")).to_be_checked()


def test_an_uploaded_workbook_is_exported_as_the_visitor_s_own(app, visitor):
    app.script.says = locks.team([], lambda request: {})
    own_workbook("mine.xlsx")
    visitor.put("/uploads/mine.xlsx", content=Path("mine.xlsx").read_bytes())
    choices = {"columns": "Rise", "scope": "both"}
    thread = visitor.act("send", kind="table", question="locks", rows_file="mine.xlsx", choices=choices)["thread"]
    until(lambda: visitor.page(thread).css(".lookups"))
    visitor.act("reply", thread)
    visitor.ended(thread)
    visitor.act("remove", file="mine.xlsx")
    sheet = openpyxl.load_workbook(io.BytesIO(visitor.get(f"/exports/{thread}/{thread}.xlsx").content))["Locks"]
    assert (sheet["F4"].value, sheet["H3"].value) == ("=E4*2", "Rise")
    assert str(app.home) not in visitor.get(f"/exports/{thread}/{thread}.json").text
    visitor.act("delete", thread)
    assert list(app.home.rglob(f"{thread}*")) == []


@pytest.mark.parametrize("change", ["none", "replaced", "repeated", "not chosen"])
def test_an_answer_follows_its_files_to_the_web_only_while_they_are_chosen(app, visitor, change):
    app.script.says = about_the_salary
    visitor.put("/uploads/contract.txt", content=CONTRACT)
    visitor.put("/uploads/menu.txt", content="Soup is served on Mondays.")
    thread, _ = visitor.ask("What does Greta earn?", scope="files")
    if change == "replaced":
        visitor.act("remove", file="contract.txt")
        visitor.put("/uploads/contract.txt", content="Greta Voss has a salary of [withheld].").raise_for_status()
    if change == "repeated":  # by a later answer, which cites no file
        visitor.act("remove", file="contract.txt")
        visitor.ask("Say it again, as 91,500.", thread=thread, scope="files")
    app.script.says = lambda _: error_reply(400, "no")
    app.model.requests.clear()
    visitor.ask("Is that usual?", thread=thread, scope="sources" if change == "not chosen" else "both")
    assert (bool(app.model.requests), was_told_the_salary(app)) == (True, change == "none")


def test_a_page_that_still_shows_my_files_never_searches_the_web(app, visitor):
    assert "you have no files now" in visitor.send_question(scope="files")["error"]
    app.script.says = lambda _: error_reply(400, "no")
    thread, _ = visitor.ask()
    visitor.put("/uploads/contract.txt", content=CONTRACT)
    assert "searches the web" in visitor.act("resume", thread, turn=thread, choices={"scope": "files"})["error"]


def test_a_run_with_the_web_neither_gains_a_file_nor_outlives_one(app, visitor):
    visitor.put("/uploads/contract.txt", content=CONTRACT)
    app.script.hold_the_answer()
    thread = visitor.send_question(scope="both")["thread"]
    assert app.script.reached.wait(PATIENCE)
    assert "Wait for that run" in visitor.put("/uploads/secret.txt", content="The code is 4471.").text
    visitor.act("remove", file="contract.txt")
    assert "stopped" in texts(visitor.ended(thread), ".ending")[0]
    refused = visitor.act("resume", thread, turn=thread, choices={"scope": "sources"})
    assert "files that are not chosen now" in refused["error"]


def test_a_report_on_a_removed_file_is_revised_without_the_web(app, visitor):
    changes = {"remove": [1], "look_up": [{"question": "How tall is the Kaldera Tower?"}]}
    app.script.says = Team(revise=changes)
    visitor.put("/uploads/survey.txt", content=f"{FACT}\n\n# Ostrella\n\nThe Ostrella Tower is 131 metres tall.")
    thread = visitor.send_question(TOPIC, "research", preset="quick")["thread"]
    until(lambda: visitor.page(thread).css(".dialogue"))
    visitor.act("reply", thread)
    assert visitor.ended(thread).css(".has-report")
    visitor.act("remove", file="survey.txt")
    for count in (1, 2):  # the revision rests on the file too
        app.model.requests.clear()
        page = visitor.ask("Remove the summary, and add Kaldera.", "research", thread, scope="sources")[1]
        assert (len(page.css(".left-out")), app.web.requests) == (count, [])
        assert "step" not in map(purpose, app.model.requests)
    assert [remark for remark in texts(page, ".remark") if remark.endswith("was removed.")]
    assert "Nothing was added on “How tall is the Kaldera Tower?”." in texts(page, ".remark")


@pytest.mark.slow
def test_one_budget_holds_for_a_check_and_a_search_and_is_on_screen(app, open_tab, tmp_path):
    with app_with(settings_of(tmp_path, app.web, app.model, rewrites=2)) as url:
        tab = open_tab(url)
        for mode, usual in (("Table", "5,000,000"), ("Research", "1,200,000"), ("Check", "200,000")):
            switch(tab, mode)
            expect(tab.get_by_label("Tokens")).to_have_attribute("placeholder", usual)
        choose(tab, Tokens="200")
        send(tab, f"The tower at Varnholt rises to 74 metres, which is [very high]({app.web.url}/Varnholt).")
        expect(tab.locator(".check .exports")).to_be_visible()
        expect(tab.locator(".check [data-meter=tokens] dd")).to_have_text("0 / 200")
        expect(tab.locator(".check")).to_contain_text("budget of tokens is used up")
        choose(tab, Tokens="1")
        switch(tab, "Search")
        send(tab, QUESTION)
        expect(tab.locator(".passages")).to_contain_text("74 metres")
        expect(tab.locator(".search [data-meter=tokens] dd")).to_have_text("0 / 1")
        assert app.model.requests == []
        choose(tab, Tokens="")
        send(tab, QUESTION)
        expect(tab.locator("[data-meter=tokens] dd").last).to_have_text(re.compile(r"[1-9][\d,]* / 200,000"))
        tab.close()


@pytest.mark.parametrize("kind", ["search", "check"])
def test_the_limit_on_time_ends_a_search_or_a_check(app, visitor, kind):
    app.script.released.clear()
    app.web.routes["/Varnholt"] = lambda _: app.script.released.wait(PATIENCE) and ""
    _, page = visitor.ask(f"{FACT} {app.web.url}/Varnholt", kind, budget_seconds="1")
    assert ("seconds is used up" in page.text(), texts(page, "[data-meter=seconds] dd")[0][-6:]) == (True, "/ 0:01")
    assert kind == "search" or "The budget ran out" in texts(page, ".ending")[0]


@pytest.mark.slow
def test_a_reply_that_is_stopped_is_counted_as_an_estimate(app, open_tab, tmp_path):
    go_on = threading.Event()

    def stream():
        choice = {"index": 0, "delta": {"content": '<code>final_answer("The tower is'}, "finish_reason": None}
        yield f"data: {json.dumps({'id': 'a', 'choices': [choice]})}\n\n".encode()
        go_on.wait(PATIENCE)

    def shown(meter):
        return float(re.sub(r"[^\d.]", "", tab.locator(f"[data-meter={meter}] b").inner_text()))

    app.script.says = lambda _: Reply(stream(), content_type="text/event-stream")
    with app_with(settings_of(tmp_path, app.web, app.model, model_options=PRICES)) as url:
        tab = open_tab(url)
        choose(tab, Dollars="1")
        send(tab, QUESTION)
        expect(tab.locator(".draft p")).to_have_text("The tower is")
        button(tab, "Stop").click()
        expect(tab.locator(".ending")).to_contain_text("a reply that was cut off is paid for again")
        go_on.set()
        expect(tab.locator("[data-meter=dollars] b")).to_contain_text("≈ $0.00")
        lost = shown("tokens")
        app.script.says = search_then_answer
        button(tab, "Resume").click()
        expect(tab.locator(".exports")).to_be_visible()
        expect(tab.locator(".estimate")).to_contain_text("is an estimate")
        assert 0 < lost < shown("tokens")
        assert shown("dollars") < 2 * PRICES["input_cost_per_token"] * shown("tokens")  # not the longest possible reply
        tab.close()


@pytest.mark.slow
def test_only_the_button_starts_the_research(app, open_tab):
    app.script.says = Team()
    tab = open_tab(app.url)
    plan(tab)
    wish = tab.get_by_label("Or say what the plan should do")
    wish.fill("   ")
    button(tab, "Plan again").click()
    expect(tab.get_by_role("alert")).to_contain_text("Say what the plan should do")
    for number in range(9):
        wish.fill(f"Wish {number}.")
        button(tab, "Plan again").click()
        expect(tab.get_by_label("Brief")).to_have_value(re.compile(f"Wish {number}"))
    assert "step" not in map(purpose, app.model.requests)
    button(tab, "Start research").click()
    expect(tab.locator(".report")).to_be_visible()


@pytest.mark.slow
def test_settings_from_one_tab_hold_in_another(app, open_tab):
    first = open_tab(app.url)
    expect(first.locator("#question textarea")).to_be_focused()
    (second := first.context.new_page()).goto(app.url)
    expect(second.locator("#question textarea")).to_be_focused()
    second.evaluate("""() => {
        const store = Storage.prototype.setItem;
        window.writes = [];
        Storage.prototype.setItem = function (key, value) { writes.push(value); store.call(this, key, value); };
    }""")
    choose(first, Tokens="5000", **{"Not these sites": "a.example"})
    expect(second.get_by_label("Not these sites")).to_have_value("a.example")
    assert not [value for value in second.evaluate("writes") if "5000" in value]  # a late one would undo an edit
    switch(second, "Search")
    send(second, QUESTION)
    expect(second.locator("[data-meter=tokens]")).to_contain_text("/ 5,000")
    expect(first.get_by_role("radio", name="Ask", exact=True)).to_be_checked()
    first.reload()
    expect(first.get_by_label("Tokens")).to_have_value("5000")
    expect(first.get_by_label("Not these sites")).to_have_value("a.example")
    choose(second, Tokens="7000")
    expect(first.get_by_label("Tokens")).to_have_value("7000")
