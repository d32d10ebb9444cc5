"""The table's rows, and how each is judged."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Peer:
    name: str
    cost: float | None  # In the row's unit. None if it was not measured.


@dataclass(frozen=True)
class Row:
    """One figure, with at most one aim."""

    work: str
    figure: float
    unit: str
    peer: Peer | None = None
    times_better: float | None = None
    at_most: float | None = None
    under: float | None = None
    at_least: float | None = None

    def ratio(self) -> float | None:
        if self.peer is None or self.peer.cost is None:
            return None
        return self.peer.cost / self.figure

    def aim(self) -> tuple[str, bool | None]:
        """In words, and whether it is reached, if that can be told."""
        if self.times_better is not None:
            ratio = self.ratio()
            return (
                f"{self.times_better:g}x",
                None if ratio is None else ratio >= self.times_better,
            )
        if self.at_most is not None:
            return f"at most {self.at_most:,g}", self.figure <= self.at_most
        if self.under is not None:
            return f"under {self.under:,g}", self.figure < self.under
        if self.at_least is not None:
            return f"at least {self.at_least:,g}", self.figure >= self.at_least
        return "", None

    def cells(self) -> list[str]:
        ratio = self.ratio()
        aim, reached = self.aim()
        return [
            self.work,
            self.unit,
            rounded(self.figure),
            self.peer.name if self.peer else "",
            rounded(self.peer.cost) if self.peer and self.peer.cost is not None else "",
            # Rounded down, so that a miss never reads as its aim.
            "" if ratio is None else f"{math.floor(ratio * 10) / 10:.1f}x",
            aim,
            {True: "yes", False: "**no**", None: ""}[reached],
        ]


def rounded(figure: float) -> str:
    """To three significant digits, or to a whole number."""
    return f"{figure:,.0f}" if figure >= 100 else f"{round(figure, 3):.3g}"


def markdown(rows: list[Row]) -> str:
    heading = ["Work", "Unit", "Orrery", "Peer", "Its figure", "Ratio", "Aim", "Reached"]
    lines = [heading, *(row.cells() for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
