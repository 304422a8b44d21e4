"""Plays at the table of `play --web` in Chromium."""

import json

from playwright.sync_api import expect

from tests.helpers import cli, table_server, write_bot

CORNER = {"x": 8, "y": 20}  # the rest of a card may lie under the next one
DUE = "#table :is(.legal, .calls) button, .main:visible"


def sit_down(page, address):
    page.goto(address)
    page.select_option("#pace", label="fast")
    page.locator(DUE).first.wait_for()


def press_what_has_the_focus(page):
    with page.expect_response(lambda response: not response.url.endswith("/state")):
        page.keyboard.press("Enter")
    page.wait_for_timeout(50)
    page.locator(DUE).first.wait_for()


def test_a_whole_game_by_keyboard_and_what_follows_it(page, check_everywhere):
    with table_server("--rules", "sri-lankan,hands=1", "--seed", 3) as (address, _):
        sit_down(page, address)
        expect(page.locator("#news")).to_contain_text("Your turn to call trumps")
        expect(page.locator('[data-place="0"] svg.card')).to_have_count(4)
        expect(page.locator('.seat[data-place="2"]')).to_contain_text("Your team")
        check_everywhere()
        page.keyboard.press("ArrowRight")
        while not page.locator("#again").is_visible():
            expect(page.locator(DUE).and_(page.locator(":focus"))).to_have_count(1)
            press_what_has_the_focus(page)
        check_everywhere()
        with page.expect_download() as download:
            page.get_by_role("link", name="Save the transcript").click()
        assert cli("replay", download.value.path()).exit_code == 0
        hands = json.loads(download.value.path().read_text())["hands"]

        page.get_by_role("button", name="Go through it with the judge").click()
        expect(page.locator("#plot")).to_be_visible()
        page.keyboard.press("End")
        assert f"#hand={len(hands) - 1}&play=32" in page.url
        page.get_by_role("link", name="Back to the table").click()
        expect(page.locator("#again")).to_be_visible()
        page.select_option("#level", "easy")
        page.get_by_role("button", name="Play again").click()
        expect(page.locator('.seat[data-place="1"]')).to_contain_text("random")
        expect(page.locator('.seat[data-place="2"]')).to_contain_text("counter")


def test_refusals_hints_the_last_trick_and_a_reload(page, check_everywhere):
    with table_server("<i>x=lowest", "--rules", "players=2,hand_size=26", "--seed", 1) as (
        address,
        server,
    ):
        sit_down(page, address)
        while not (page.locator(".illegal").count() and page.locator("#last h2").count()):
            page.locator(".legal button").first.focus()
            press_what_has_the_focus(page)
        page.locator(".illegal button").first.click(position=CORNER)
        expect(page.get_by_role("alert")).to_contain_text("you must follow suit")
        page.keyboard.press("?")
        expect(page.locator(".worths tbody tr")).to_have_count(page.locator(".legal").count())
        expect(page.locator(".legal .tag.hint")).to_be_visible()
        expect(page.locator("#last .chip")).to_have_count(2)
        expect(page.locator('.seat[data-place="1"]')).to_contain_text("<i>x")
        check_everywhere()

        before = page.locator("#table").inner_html()
        page.reload()
        page.locator(DUE).first.wait_for()
        assert page.locator("#table").inner_html() == before

        server.terminate()
        assert server.wait(30) == 0
        page.locator(".legal button").first.click(position=CORNER)
        expect(page.get_by_role("alert")).to_contain_text("The server does not answer")


def test_a_broken_bot_is_a_message(page):
    source = "@strategy(compiled=False)\ndef bot(view):\n    raise ValueError"
    with table_server("<b>=" + write_bot("bot.py", source), "--seed", 1) as (address, _):
        sit_down(page, address)
        if page.locator(".legal").count():
            page.locator(".legal button").first.click(position=CORNER)
        expect(page.get_by_role("alert")).to_contain_text("bot '<b>' raised ValueError")
        expect(page.get_by_role("button", name="Play again")).to_be_visible()
