"""Reports each bot's record as caller and as defender, and how it won its tokens."""

from collections.abc import Iterator
from dataclasses import dataclass

from omi_sim.game.rules import Rules
from omi_sim.render import layout
from omi_sim.render.layout import TextTable, number, percent, span
from omi_sim.render.tables import Table
from omi_sim.render.terms import WAYS_TO_WIN, Terms
from omi_sim.runs.tallies import ROLES
from omi_sim.stats import intervals
from omi_sim.stats.intervals import Ratio
from omi_sim.stats.matches import MatchSums


@dataclass(frozen=True)
class RoleRow:
    """A row says how an entrant's hands went in one role."""

    bot: str
    role: str
    hands: int
    won: int
    tied: int
    win_rate: float | None
    win_rate_low: float | None
    win_rate_high: float | None
    points_per_hand: float | None
    points_per_hand_low: float | None
    points_per_hand_high: float | None


@dataclass(frozen=True)
class TokenRow:
    """A row has the tokens that an entrant won in one way."""

    bot: str
    way: str
    tokens: int
    tokens_per_hand: float | None


class Roles:
    """Holds one match's rows on roles and on tokens, where its rules have those.

    `ranked` has the label of each entrant, by its number, in the order of the rows.
    """

    def __init__(
        self, rules: Rules, match: MatchSums, ranked: dict[int, str], confidence: float
    ) -> None:
        self._rules, self._match, self._confidence = rules, match, confidence
        entrants = ranked.items() if rules.has_roles else ()
        self.roles = Table(RoleRow, (row for each in entrants for row in self._role_rows(*each)))
        entrants = entrants if rules.has_tokens else ()
        self.tokens = Table(TokenRow, (row for each in entrants for row in self._token_rows(*each)))

    def _role_rows(self, entrant: int, label: str) -> Iterator[RoleRow]:
        sums = self._match.sums("roles")[entrant]
        for role in ROLES:
            hands = f"{role}_hands"
            yield RoleRow(
                label,
                role,
                sums.total(hands),
                sums.total(f"{role}_won"),
                sums.total(f"{role}_tied"),
                *intervals.rate(Ratio(sums, f"{role}_won", hands), self._confidence),
                *intervals.mean(Ratio(sums, f"{role}_points", hands), self._confidence),
            )

    def _token_rows(self, entrant: int, label: str) -> Iterator[TokenRow]:
        sums = self._match.sums("roles")[entrant]
        hands = self._match.entrant(entrant).total("hands")
        for way in WAYS_TO_WIN:
            if way != "failed_kapothi" or self._rules.kapothi == "announced":
                tokens = sums.total(f"{way}_tokens")
                yield TokenRow(label, way, tokens, tokens / hands if hands else None)

    def tables(self) -> dict[str, Table[object]]:
        """Returns the tables that have rows, under their public names."""
        both: dict[str, Table[object]] = {"roles": self.roles, "tokens": self.tokens}
        return {name: table for name, table in both.items() if table}

    def text(self, where: str = "") -> list[TextTable]:
        tables = [self._tokens_text(where)] if self.tokens else []
        return [*tables, self._roles_text(where)] if self.roles else []

    def tokens_per_hand(self) -> dict[str, dict[str, float | None]]:
        """Returns each bot's tokens per hand, by the words for how it won them."""
        by_bot: dict[str, dict[str, float | None]] = {}
        for row in self.tokens:
            by_bot.setdefault(row.bot, {})[WAYS_TO_WIN[row.way]] = row.tokens_per_hand
        return by_bot

    def _tokens_text(self, where: str) -> TextTable:
        lines = []
        for bot, ways in self.tokens_per_hand().items():
            total = None if None in ways.values() else sum(filter(None, ways.values()))
            cells = {way: number(tokens, 2) for way, tokens in ways.items()}
            lines.append({"bot": bot, "total": number(total, 2), **cells})
        return TextTable.of(f"Tokens per hand{where}, by how they were won", lines, "<>")

    def _roles_text(self, where: str) -> TextTable:
        interval = f"{layout.level(self._confidence)} interval"
        lines = [
            {
                "bot": row.bot,
                "role": row.role,
                "hands": f"{row.hands:,}",
                "won": percent(row.win_rate, 1),
                interval: span(row.win_rate_low, row.win_rate_high, 100, 1),
                "tied": percent(row.tied / row.hands if row.hands else None, 1),
                f"{Terms.of(self._rules).points} per hand": number(row.points_per_hand, 2),
            }
            for row in self.roles
        ]
        return TextTable.of(f"Hands as caller and as defender{where}", lines, "<<>", names=2)
