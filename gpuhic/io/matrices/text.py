"""Tables of numbers as people save them, parsed at C speed."""

import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median_low

import numpy as np

from gpuhic.errors import InputError
from gpuhic.io.files import NOT_DATA, open_text, quoted_cells
from gpuhic.io.matrices.base import FORMATS
from gpuhic.io.matrices.numbers import count_lines, parse_rows

_MISSING = {"", "na", "n/a", "#n/a", "null", "none"}
_WITH_COMMA = re.compile(r"\d[\d.\s]*,[\d.,]+")
_THOUSANDS = re.compile(r"(?<![\d.])[1-9]\d{0,2}\.\d{3}(?![\deE])")
_HEAD_ROWS = 50
_BLOCK_CHARACTERS = 1 << 20


@dataclass(frozen=True)
class TextTable:
    """Where the numbers in a text file begin, and how they are written."""

    path: Path
    separator: str | None  # None is any run of spaces.
    header: list[str]  # The cells of the line above the first row, if there is one.
    head: list[list[str]]  # The cells of the first rows.
    first_line: int
    width: int  # Cells in a row, up to the last that is not empty.

    def rows(self) -> Iterator[tuple[int, str]]:
        """Each row's line number and text."""
        with open_text(self.path) as text:
            lines = islice(enumerate(text, start=1), self.first_line - 1, None)
            yield from (row for row in lines if not NOT_DATA.match(row[1]))

    def blocks(self) -> Iterator[np.ndarray]:
        """All the rows as float64, some thousands at a time."""
        return (self.parse(lines, number, self.width) for lines, number in self.texts())

    def texts(self) -> Iterator[tuple[str, int]]:
        """Some thousands of lines at a time, and the number of the first."""
        with open_text(self.path) as text:
            for _ in range(self.first_line - 1):
                text.readline()
            line_number = self.first_line
            while lines := text.read(_BLOCK_CHARACTERS) + text.readline():
                yield lines, line_number
                line_number += count_lines(lines.encode())

    def parse(self, lines: str, line_number: int, width: int) -> np.ndarray:
        """Rows of `width` numbers. Only text with an irregular line is read cell by cell."""
        if (numbers := parse_rows(lines, self.separator, width)) is None:
            rows = [
                self._parse_line(line, number, width)
                for number, line in enumerate(io.StringIO(lines), start=line_number)
                if not NOT_DATA.match(line)
            ]
            numbers = np.array(rows, np.float64).reshape(-1, width)
        if self.separator == ";" and (dots := lines.count(".")):
            self._refuse_thousands(lines, line_number, dots, numbers)
        return numbers

    def _refuse_thousands(self, lines: str, line: int, dots: int, numbers: np.ndarray) -> None:
        """Where the comma marks decimals, a spreadsheet shows the counts 987 and 1.234."""
        counts = numbers[:, -1] if numbers.shape[1] <= 4 else numbers
        grouped = list(_THOUSANDS.finditer(lines))
        if len(grouped) == dots < np.count_nonzero(counts > 0):
            line += lines.count("\n", 0, grouped[0].start())
            raise InputError(
                f"{self.path}, line {line}: the point in {grouped[0][0]!r} may mark decimals or "
                "thousands. Write the numbers with no mark for thousands, or with tabs between."
            )

    def _parse_line(self, line: str, line_number: int, width: int) -> list[float]:
        cells = split_cells(line, self.separator)
        # An empty cell is a missing value, unless the file stops there.
        found = len(cells if line.endswith("\n") else _trimmed(cells))
        if found < width or any(cells[width:]):
            raise InputError(
                f"{self.path}, line {line_number}: there are {len(_trimmed(cells))} values, not "
                f"{width}. Correct the line or, if the file is cut short, download it again."
            )
        return self.parse_cells(cells[:width], line_number)

    def parse_cells(self, cells: list[str], line_number: int) -> list[float]:
        numbers = [read_number(cell, self.separator) for cell in cells]
        if None in numbers:
            raise InputError(
                f"{self.path}, line {line_number}: {cells[numbers.index(None)][:40]!r} is not a "
                "number. Write numbers such as 1234.5, and NaN where one is missing."
            )
        return numbers  # type: ignore[return-value]


def split_cells(line: str, separator: str | None) -> list[str]:
    if '"' in line:
        spaced = line if separator else " ".join(line.split())
        cells = quoted_cells(spaced, separator or " ")
    else:
        cells = line.split(separator)
    return list(map(str.strip, cells))


def read_number(cell: str, separator: str | None = None) -> float | None:
    """The cell's value, NaN if it is missing, or None if it is text."""
    try:
        # Spreadsheets separate with semicolons where the comma is the decimal mark.
        return float(cell.replace(",", ".") if separator == ";" else cell)
    except ValueError:
        return math.nan if cell.lower() in _MISSING else None


def counts_rows(labels: list[str]) -> bool:
    """Whether they number the rows, from 0 as pandas does or from 1 as R does."""
    return any(labels == [str(first + row) for row in range(len(labels))] for first in (0, 1))


def text_columns(cells: list[str], separator: str | None) -> int:
    """How many cells there are up to the last that holds text, among the first four."""
    is_text = [read_number(cell, separator) is None for cell in cells[:4]]
    return max((index + 1 for index, found in enumerate(is_text) if found), default=0)


def inspect_text(path: Path) -> TextTable:
    """Find the separator, the header and the first row, from the top of the file."""
    with open_text(path) as text:
        rows = (row for row in enumerate(text, start=1) if not NOT_DATA.match(row[1]))
        lines = list(islice(rows, _HEAD_ROWS))
    if not lines:
        raise InputError(f"{path} holds no contacts. {FORMATS}")
    # A title or header may be above the rows and a broken line below, but the middle is typical.
    typical = lines[len(lines) // 2][1].strip(" \n")
    separator = next((mark for mark in "\t;," if mark in typical.rstrip("\t")), None)
    if separator is None and typical.endswith("\t\t"):
        separator = "\t"
    labels = text_columns(split_cells(typical, separator), separator)
    table = [split_cells(line, separator) for _, line in lines]
    for (number, line), cells in zip(lines, table, strict=True):
        may_hold_one = separator != ";" and "," in line
        for cell in filter(_WITH_COMMA.fullmatch, cells if may_hold_one else []):
            raise InputError(
                f"{path}, line {number}: the comma in {cell!r} may mark decimals or thousands. "
                "Write numbers such as 1234.5."
            )
    first = next((i for i, cells in enumerate(table) if _is_row(cells, labels, separator)), None)
    if first is None:
        raise InputError(
            f"{path} is not a contact map: it begins {lines[0][1].strip()[:40]!r}. {FORMATS}"
        )
    header, head = table[first - 1] if first else [], table[first:]
    width = median_low(len(_trimmed(cells)) for cells in head)
    return TextTable(path, separator, _trimmed(header), head, lines[first][0], width)


def _is_row(cells: list[str], labels: int, separator: str | None) -> bool:
    """Tell a row from a title, or from a header, which may be numbers too."""
    values = [read_number(cell, separator) for cell in cells[labels:]]
    if len(values) < 2 or None in values[:2]:
        return False
    if not any(cells[labels:]):
        return " " not in cells[0]
    # Contacts fall with distance, so a first row that rises all the way numbers the columns.
    steps = np.diff(np.array(values[1 : len(_trimmed(cells)) - labels], np.float64))
    return len(steps) < 3 or not (steps > 0).all()


def _trimmed(cells: list[str]) -> list[str]:
    stop = len(cells)
    while stop and not cells[stop - 1]:
        stop -= 1
    return cells[:stop]
