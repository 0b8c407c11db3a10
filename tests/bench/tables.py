"""Results, and how they are written."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .context import Json

Cell = str | float | None


@dataclass(frozen=True)
class Target:
    text: str
    met: bool


@dataclass(frozen=True)
class Row:
    cells: Sequence[Cell]
    target: Target | None = None


@dataclass(frozen=True)
class Table:
    # Each heading, with the format of its numbers. A column of text has an empty format.
    columns: dict[str, str]
    rows: Sequence[Row]

    def unjudged(self) -> "Table":
        return replace(self, rows=[Row(row.cells) for row in self.rows])

    def missed(self) -> list[str]:
        return [
            f"{', '.join(filter(None, self._texts(row)))}: wanted {row.target.text}"
            for row in self.rows
            if row.target and not row.target.met
        ]

    def markdown(self) -> str:
        lines = [list(self.columns), ["---:" if it else "---" for it in self.columns.values()]]
        lines += [self._texts(row) for row in self.rows]
        if any(row.target for row in self.rows):
            results = [["Target", "Result"], ["---", "---"], *map(target_cells, self.rows)]
            lines = [line + more for line, more in zip(lines, results, strict=True)]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    def as_json(self) -> list[Json]:
        return [
            dict(zip(self.columns, row.cells, strict=True))
            | ({"target": row.target.text, "met": row.target.met} if row.target else {})
            for row in self.rows
        ]

    def _texts(self, row: Row) -> list[str]:
        return [
            format(cell, style) if isinstance(cell, int | float) else cell or ""
            for cell, style in zip(row.cells, self.columns.values(), strict=True)
        ]


def target_cells(row: Row) -> list[str]:
    if row.target is None:
        return ["", ""]
    return [row.target.text, "met" if row.target.met else "**not met**"]
