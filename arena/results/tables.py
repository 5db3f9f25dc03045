"""A result as rows of text, before any format is chosen."""

from arena.results.grid import Grid, number
from arena.results.result import Record, Result, Standing

_TIED = "="


def headline(result: Result) -> str:
    noun = "episode" if result.players == 1 else "game"
    count = f"{result.games:,}"
    if result.games < result.planned_games:
        count += f" of {result.planned_games:,}"
    noun += "" if count == "1" else "s"
    repeats = f" ({result.distinct_games:,} distinct)" * (result.distinct_games < result.games)
    return f"{result.run}: {count} {noun} of {result.game}{repeats}, seed {result.seed}"


def standings(result: Result) -> Grid:
    rows = [_columns(result, rank, each) for rank, each in enumerate(result.standings, 1)]
    header = list(dict.fromkeys(name for row in rows for name in row))
    header.sort(key=lambda name: name == "Forfeits")
    tied = any(each.clear_of_next is False for each in result.standings)
    return Grid(
        [name.strip() for name in header],
        [[row.get(name, "") for name in header] for row in rows],
        [index for index, name in enumerate(header) if name in ("#", "Agent", "Forfeits")],
        note=f"{_TIED} These games cannot separate this agent from the next." if tied else "",
    )


def _columns(result: Result, rank: int, standing: Standing) -> dict[str, str]:
    """Trailing spaces keep apart columns with the same heading."""
    columns = {"Agent": standing.agent}
    if len(result.standings) > 1:
        columns = {"#": f"{rank}{_TIED if standing.clear_of_next is False else ''}", **columns}
    if result.players == 1:
        columns["Mean score"] = number(standing.mean_score)
        columns["95% interval "] = f"{number(standing.score_low)} to {number(standing.score_high)}"
    if standing.rating is not None:
        low, high = standing.rating_low or 0, standing.rating_high or 0
        columns["Rating"] = f"{round(standing.rating):+d}"
        columns["95% interval"] = f"{round(low):+d} to {round(high):+d}"
    columns["Games" if result.players == 2 else "Episodes"] = f"{standing.games:,}"
    if standing.wins is not None:
        results = {"Won": standing.wins, "Drawn": standing.draws, "Lost": standing.losses}
        columns |= {name: f"{count:,}" for name, count in results.items()}
    columns |= {f"{name}  ": number(mean) for name, mean in standing.stats.items()}
    if standing.forfeits:
        reasons = standing.forfeit_reasons.items()
        columns["Forfeits"] = ", ".join(f"{count:,} {reason}" for reason, count in reasons)
    return columns


def records_by_rival(result: Result) -> dict[tuple[str, str], Record]:
    records = {}
    for pairing in result.pairings:
        records[pairing.a, pairing.b] = record = Record(pairing.wins, pairing.draws, pairing.losses)
        records[pairing.b, pairing.a] = record.flipped()
    return records


def crosstable(result: Result, by_rank: bool = False) -> Grid:
    """`by_rank` heads the columns with ranks instead of names, to save width."""
    agents = [standing.agent for standing in result.standings]
    ranks = [str(rank) for rank in range(1, len(agents) + 1)]
    records = records_by_rival(result)
    rows = [
        [
            f"{rank} {agent}" if by_rank else agent,
            *(str(records.get((agent, b), "")) for b in agents),
        ]
        for rank, agent in zip(ranks, agents, strict=True)
    ]
    title = "Wins-draws-losses of each row against each column"
    return Grid(["", *(ranks if by_rank else agents)], rows, title=title)


def details(result: Result) -> list[Grid]:
    """Results by seat, or a lone agent's score distribution."""
    if result.score_quantiles:
        scores = [number(score) for score in result.score_quantiles.values()]
        return [Grid(list(result.score_quantiles), [scores], (), title="Scores")]
    rows = [
        [seat, *(f"{count:,}" for count in vars(record).values())]
        for seat, record in zip(("First", "Second"), result.by_seat, strict=False)
    ]
    return [Grid(["Seat", "Won", "Drawn", "Lost"], rows)] if rows else []
