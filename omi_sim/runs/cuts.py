"""Says where a line-up's blocks are cut, whatever the number of workers: at looks, and into spans.

A look is a number of blocks at which a stop rule may end the run. A span is the blocks whose games
go on side by side, to fill a batch bot's batches. A model's rounding and random numbers depend on
its batch, so a span is always played whole.
"""

from collections.abc import Iterator

from omi_sim.runs.plan import LineUp, Plan

_FIRST_LOOK = 500  # deals: the sequential methods hold only for large samples
_GAMES_FOR_EACH_BOT = 512
_MOST_GAMES = 4096
_MOST_HANDS = 1 << 20  # that a span's log must have room for


def next_look(blocks: int, per_deal: int = 1) -> int:
    """Returns the first look after this number of blocks. Looks lie 5% apart."""
    look = _FIRST_LOOK
    while look * per_deal <= blocks:
        look += look // 20
    return look * per_deal


def span_size(plan: Plan, line_up: LineUp) -> int:
    """Returns the number of blocks in a full span, which is 1 if there is no batch bot."""
    if not plan.has_batch_bot(line_up):
        return 1
    entrants, players = len(line_up.bots), line_up.players
    one_game_in = entrants - 1 if line_up.against else -(-entrants // players)
    longest = max(match.rules.max_hands for match in line_up.matches)
    games = min(_GAMES_FOR_EACH_BOT * one_game_in, _MOST_GAMES, _MOST_HANDS // longest)
    blocks, per_deal = max(1, games // players), plan.blocks_per_deal(line_up)
    return blocks // per_deal * per_deal or blocks


def span_of(plan: Plan, line_up: LineUp, block: int) -> range:
    """Returns the span of a block. A span stops wherever the run ends, once ended or may stop."""
    size = span_size(plan, line_up)
    start = block - block % size
    ends = (plan.blocks_of(line_up, games) for games in (plan.games, *plan.earlier_games))
    cuts, look = [start, start + size, *ends], start
    while plan.has_looks and size > 1 and look <= block:
        cuts.append(look := next_look(look, plan.blocks_per_deal(line_up)))
    return range(max(cut for cut in cuts if cut <= block), min(cut for cut in cuts if cut > block))


def spans_over(plan: Plan, line_up: LineUp, blocks: range) -> Iterator[range]:
    """Yields every span that holds one of these blocks."""
    if not plan.purposes[line_up.purpose].has_games:  # a command's own task is one span
        yield blocks
        return
    block = blocks.start
    while block < blocks.stop:
        yield (span := span_of(plan, line_up, block))
        block = span.stop
