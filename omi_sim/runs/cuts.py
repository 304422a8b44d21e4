"""Where a line-up's blocks are cut whatever the workers: at looks, and into spans.

A span is the blocks whose games go on side by side, to fill a batch bot's batches. A model's
rounding and chance depend on its batch, so a span is always played whole.
"""

from collections.abc import Iterator

from omi_sim.runs.plan import LineUp, Plan

_FIRST_LOOK = 500  # deals: the sequential methods hold only for large samples
_GAMES_FOR_EACH_BOT = 512
_MOST_GAMES = 4096
_MOST_HANDS = 1 << 20  # that a span's log must have room for


def next_look(blocks: int, per_deal: int = 1) -> int:
    """The number of blocks at which a stop rule is next asked. These looks lie 5% apart."""
    look = _FIRST_LOOK
    while look * per_deal <= blocks:
        look += look // 20
    return look * per_deal


def span_size(plan: Plan, line_up: LineUp) -> int:
    """In blocks. It is 1 if there is no batch bot."""
    if not plan.has_batch_bot(line_up):
        return 1
    entrants, players = len(line_up.bots), line_up.players
    one_game_in = entrants - 1 if line_up.against else -(-entrants // players)
    longest = max(match.rules.max_hands for match in line_up.matches)
    games = min(_GAMES_FOR_EACH_BOT * one_game_in, _MOST_GAMES, _MOST_HANDS // longest)
    blocks, per_deal = max(1, games // players), plan.blocks_per_deal(line_up)
    return blocks // per_deal * per_deal or blocks


def span_of(plan: Plan, line_up: LineUp, block: int) -> range:
    """The one that has this block. No span goes on past where the run ends, ended or may stop."""
    size = span_size(plan, line_up)
    start = block - block % size
    cuts = [start, start + size, *map(line_up.blocks_for, (plan.games, *plan.earlier_games))]
    look = start
    while plan.has_looks and size > 1 and look <= block:
        cuts.append(look := next_look(look, plan.blocks_per_deal(line_up)))
    return range(max(cut for cut in cuts if cut <= block), min(cut for cut in cuts if cut > block))


def spans_over(plan: Plan, line_up: LineUp, blocks: range) -> Iterator[range]:
    """Those that have any of these blocks."""
    if line_up.purpose == "search":  # a tuning cuts its own trials
        yield blocks
        return
    block = blocks.start
    while block < blocks.stop:
        yield (span := span_of(plan, line_up, block))
        block = span.stop
