"""Opens the pages of `replay --html`, of a review and of a tournament in Chromium."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

import omi_sim
from tests import reference
from tests.helpers import VECTORS, cli, cli_json, played, read_lines, spoken

HOSTILE = "<img src=x onerror=alert(1)></script>\"'&amp;"


def written(*words):
    done = cli("replay", *words, "--html")
    assert done.exit_code == 0, done.stderr
    return Path(done.stdout.splitlines()[-1]).absolute().as_uri()


def cards_in(page, selector):
    return page.locator(f"{selector} svg.card[aria-label]").evaluate_all(
        "(cards) => cards.map((card) => card.ariaLabel)"
    )


def test_it_steps_by_card_trick_and_hand_and_every_position_has_an_address(page):
    game = read_lines(VECTORS / "games.jsonl")[0]
    plays = [list(map(spoken, hand["plays"].split())) for hand in game["hands"]]
    Path("games.jsonl").write_bytes((VECTORS / "games.jsonl").read_bytes())
    page.goto(written("games.jsonl", 0))
    expect(page.locator("#news")).to_contain_text("deals hand 0")
    page.get_by_role("button", name="Next card").click()
    assert cards_in(page, ".trick") == plays[0][:1]
    page.keyboard.press("Shift+ArrowRight")
    page.get_by_role("button", name="Next trick").click()
    assert cards_in(page, ".trick") == plays[0][2:4]
    expect(page.locator("#tricks li:visible")).to_have_count(2)
    winner = game["hands"][0]["trick_winners"][1]
    expect(page.locator(".trick .taker")).to_have_attribute("data-seat", str(winner))
    page.keyboard.press("PageDown")
    page.keyboard.press("ArrowRight")
    assert page.url.endswith("#hand=1&play=1")
    page.reload()
    expect(page.locator(".trick li")).to_have_count(1)
    assert cards_in(page, ".trick") == plays[1][:1]
    page.keyboard.press("End")
    for seat, score in enumerate(game["scores"]):
        expect(page.locator(f'.seat[data-seat="{seat}"]')).to_contain_text(f"{score} points")
    expect(page.locator("#news")).to_contain_text(f"seat {game['winner']} wins")

    page.select_option("#pace", label="fast")
    page.get_by_role("button", name="Play", exact=True).click()
    expect(page.locator("#tricks li:visible").nth(1)).to_be_visible()
    page.get_by_role("button", name="Pause").click()
    assert "#hand=0&" in page.url


def test_one_seats_view_has_no_other_seats_cards(page):
    (game, *_) = played(["greedy", "lowest"], games=4, rules="hands=1")
    page.goto(written("played.jsonl") + "#game=0&hand=0&play=0")
    expect(page.locator("#game option")).to_have_count(4)
    assert len(cards_in(page, "#table")) == 28
    page.select_option("#seat", "2")
    place = (2 - game["first_dealer"] - 1) % 4
    dealt = game["hands"][0]["deck"].split()[place:28:4]
    assert sorted(cards_in(page, "#table")) == sorted(map(spoken, dealt))
    assert cards_in(page, '[data-place="0"]') == cards_in(page, "#table")
    assert page.url.endswith("&seat=2")


def test_a_click_on_a_mistake_goes_there_and_shows_every_cards_worth(page, check_everywhere):
    played(["counter", "lowest"], games=2, rules="sri-lankan,target=6")
    words = "played.jsonl", 0, "--judge", "expert", "--deals", 256
    page.goto(written(*words))
    expect(page.locator(".graph #plot polyline")).to_have_count(2)
    page.locator(".mark").last.click()
    (move,) = (
        row
        for row in cli_json("replay", *words)["judged"]
        if page.url.endswith(f"#hand={row['hand']}&play={row['play']}")
        and row["card"] in reference.DECK
    )
    rows = page.locator(".worths tbody tr")
    expect(rows).to_have_count(page.locator(".legal").count())
    expect(rows.first.get_by_role("img")).to_have_accessible_name(spoken(move["better"]))
    expect(rows.first).to_contain_text(f"{move['win_chance']:.1%}")
    expect(rows.filter(has_text="chosen")).to_contain_text(f"{100 * move['loss']:.1f}")
    check_everywhere()


@pytest.mark.parametrize(
    "rules",
    [
        "players=2,hand_size=26",
        "players=3,hand_size=17",
        "players=4,hand_size=13",
        "players=5",
        "players=6,teams=3,trumps=called",
    ],
)
def test_every_table_fits_and_names_stay_text(page, check_everywhere, rules):
    played({HOSTILE: "lowest", "ඕමි " * 20: "random"}, games=1, rules=f"{rules},hands=1")
    page.goto(written("played.jsonl", 0))
    page.get_by_role("button", name="Next trick").click()
    expect(page.locator(".plate").filter(has_text=HOSTILE).first).to_be_visible()
    assert page.locator("img").count() == 0
    check_everywhere()


def test_a_review_shows_each_worst_position_at_a_table(page, check_everywhere):
    result = omi_sim.review("<img>=lowest", 40, judge="counter", seed=1, out="run", html=True)
    page.goto(Path("run/report.html").absolute().as_uri())
    worst = result.positions.iloc[0]
    assert sorted(cards_in(page, ".position >> nth=0 >> .cards")) == sorted(
        map(spoken, worst.held.split())
    )
    gone = {*worst.held.split(), *worst.played.split(), *worst.table.split()}
    out = page.locator(".position").first.locator(".suits .chip")
    expect(out).to_have_count(52 - len(gone))
    expect(page.get_by_text(worst.make_view)).to_be_hidden()
    page.get_by_text("Code", exact=True).first.click()
    expect(page.get_by_text(worst.make_view)).to_be_visible()
    assert page.locator("img").count() == 0
    check_everywhere()


def test_a_tournaments_page_holds_games_to_watch(page):
    omi_sim.tournament(games=40, seed=1, out="run", html=True, transcripts="games.jsonl")
    page.goto(Path("run/report.html").absolute().as_uri())
    summary = page.get_by_text("Watch game").first
    summary.click()
    game = read_lines("games.jsonl")[int(summary.inner_text().split()[-1])]
    inner = page.frame_locator("iframe >> nth=0")
    inner.get_by_role("button", name="Next trick").click()
    assert cards_in(inner, ".trick") == list(map(spoken, game["hands"][0]["plays"].split()[:4]))


def test_a_wide_table_scrolls_on_a_phone_and_prints_whole(page):
    bots = {f"bot{number}": "random" for number in range(16)}
    omi_sim.tournament(bots, 800, rules="target=1", out="run", html=True)
    page.goto(Path("run/report.html").absolute().as_uri())
    cut_off = "(frames) => frames.filter((x) => x.scrollWidth > x.clientWidth + 1).length"
    page.set_viewport_size({"width": 700, "height": 1000})
    assert page.locator(".scroll").evaluate_all(cut_off) > 0
    page.emulate_media(media="print")
    assert page.locator(".scroll").evaluate_all(cut_off) == 0
