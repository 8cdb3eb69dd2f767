"""Square matrices, as text with or without labels, or as `.npy`."""

import re
import tokenize
from abc import abstractmethod
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from gpuhic.errors import InputError
from gpuhic.io.bed import read_bed
from gpuhic.io.files import damaged, open_binary
from gpuhic.io.matrices.base import FORMATS, ContactMap
from gpuhic.io.matrices.file_names import choose_bin_size, choose_chrom
from gpuhic.io.matrices.grid import Grid, grid_from_table, whole_grid
from gpuhic.io.matrices.text import TextTable, counts_rows, read_number, split_cells, text_columns

_MOST_LABEL_COLUMNS = 4
# R writes 100000 as 1e+05, and puts an X before a column name that is a number.
_NUMBER = r"\d+(?:\.\d+)?(?:[eE]\+\d+)?"
_POSITION = re.compile(rf"X?(?P<start>{_NUMBER})(?:[-\t](?P<end>{_NUMBER}))?")
# A colon is tried first, as names such as NC_000001.11 hold the other marks.
_LOCI = [
    re.compile(
        rf"(?:^|[|\t])(?P<chrom>[^|\t:]+?){after_name}(?P<start>{_NUMBER})"
        rf"(?:[-:_.\t](?P<end>{_NUMBER}))?$"
    )
    for after_name in ("[:\t]", "-", "[_.]")
]


class DenseMap(ContactMap):
    """A matrix that stays on the disk until a region is asked for."""

    def __init__(
        self,
        path: Path,
        size: int,
        labels: list[str],
        resolution: int | None,
        chroms: tuple[str, ...] | None,
        bins: Path | None,
    ) -> None:
        self.path, self.bins_path, self._size = path, bins, size
        self._grid = self._place_rows(labels, resolution, chroms)
        self.bin_size = self._grid.bin_size
        self.chrom_sizes = self._grid.chrom_sizes
        self.sizes_are_exact = self._grid.sizes_are_exact

    def _stored_counts(self, chrom: str, bins: range) -> np.ndarray:
        places = self._grid.bin_of_row - bins.start
        is_on_chrom = self._grid.chrom_of_row == list(self.chrom_sizes).index(chrom)
        wanted = np.flatnonzero(is_on_chrom & (places >= 0) & (places < len(bins)))
        places = places[wanted]
        matrix = np.zeros((len(bins), len(bins)), np.float32)
        target, source = _as_slice(places), _as_slice(wanted)
        for place, values in zip(places, self._rows(wanted.tolist()), strict=True):
            matrix[place][target] = values[source]
        return matrix

    @abstractmethod
    def _rows(self, wanted: list[int]) -> Iterator[np.ndarray]:
        """Those rows of the file, which are in rising order."""

    def _place_rows(
        self, labels: list[str], resolution: int | None, chroms: tuple[str, ...] | None
    ) -> Grid:
        if self.bins_path is not None:
            table = read_bed(self.bins_path)
            if len(table) != self._size:
                raise InputError(
                    f"{self.bins_path} has {len(table):,} bins, and {self.path} has "
                    f"{self._size:,} rows. Give --bins the BED that was made with the matrix."
                )
            return grid_from_table(self.bins_path, table, resolution)
        table = _positions(labels)
        if table is None:
            if labels and all(map(str.isdecimal, labels)) and not counts_rows(labels):
                raise InputError(
                    f"{self.path} numbers its {self._size:,} rows from {labels[0]} to "
                    f"{labels[-1]}, as if bins were left out. Give --bins a BED that places them."
                )
            chrom = choose_chrom(self.path, chroms)
            return whole_grid(chrom, choose_bin_size(self.path, resolution), self._size)
        if "chrom" not in table:
            table["chrom"] = choose_chrom(self.path, chroms)
        return grid_from_table(self.path, table, resolution)


class DenseTextMap(DenseMap):
    """Opening it counts the rows and reads their labels, but parses no counts."""

    def __init__(
        self,
        table: TextTable,
        resolution: int | None,
        chroms: tuple[str, ...] | None,
        bins: Path | None,
    ) -> None:
        self._table, self._labels = table, _label_columns(table)
        most_rows = max(map(len, table.head)) - self._labels
        labels = [self._split(line)[0] for _, line in islice(table.rows(), most_rows + 1)]
        size, columns = len(labels), table.width - self._labels
        if size > most_rows:
            raise InputError(
                f"{table.path} is not a contact map: its rows, such as "
                f"{' '.join(table.head[0])[:40]!r}, outnumber its columns. {FORMATS}"
            )
        texts = [c for c in table.header[self._labels :] if read_number(c, table.separator) is None]
        if size == columns - 1 and len(texts) == 1 and len(table.header) == table.width:
            # The first row was taken for a header. This refuses it, and names the cell.
            table.parse_cells(table.header[self._labels :], table.first_line - 1)
        if size < columns:
            raise InputError(
                f"{table.path} is not a square matrix: it has {columns:,} columns of numbers and "
                f"only {size:,} rows. If it is cut short, download it again. If it has rows of "
                "empty cells, write NaN in them."
            )
        header = table.header[-size:] if len(table.header) >= size else []
        if _positions(labels) is None and header:
            labels = header
        super().__init__(table.path, size, labels, resolution, chroms, bins)
        self._columns = _as_slice(self._column_of_each_row(labels, header))

    def _column_of_each_row(self, labels: list[str], header: list[str]) -> np.ndarray:
        """A spreadsheet sorts the rows and leaves the columns, and a pivot may drop either."""
        rows, columns = _positions(labels), _positions(header)
        if rows is None or columns is None:
            return np.arange(self._size)
        # R respells a header's names, and then only the positions can be compared.
        has_chroms = set(rows.get("chrom", [0])) == set(columns.get("chrom", [1]))
        row_bins, column_bins = (
            pd.MultiIndex.from_frame(
                table.assign(start=table["start"] // self.bin_size)[
                    ["chrom", "start"] if has_chroms else ["start"]
                ]
            )
            for table in (rows, columns)
        )
        if row_bins.equals(column_bins):
            return np.arange(self._size)
        if column_bins.is_unique and row_bins.is_unique and row_bins.isin(column_bins).all():
            return column_bins.get_indexer(row_bins)
        first = int(np.argmax(row_bins != column_bins))
        raise InputError(
            f"{self.path} labels its rows and columns with different bins: row {first + 1:,} is "
            f"{' '.join(labels[first].split())}, and that column is {header[first]}. Give each "
            "bin both a row and a column, or list the contacts in three columns."
        )

    def _rows(self, wanted: list[int]) -> Iterator[np.ndarray]:
        is_wanted = set(wanted)
        rows = islice(self._table.rows(), max(wanted, default=-1) + 1)
        for row, (line_number, line) in enumerate(rows):
            if row in is_wanted:
                values = self._table.parse(self._split(line)[1], line_number, self._size)
                yield values[0][self._columns] if len(values) else np.zeros(self._size)

    def _split(self, line: str) -> tuple[str, str]:
        """A row's labels, joined by tabs, and the rest of its line."""
        if not self._labels:
            return "", line
        separator = self._table.separator
        # A quoted label may hold the separator.
        cell = rf'\s*"[^"]*" *{separator}|[^{separator}]*{separator}' if separator else None
        cell = cell or r'\s*"[^"]*"\s|\s*\S+\s'
        found = re.match(rf"(?:{cell}){{{self._labels}}}", line)
        if found is None:
            raise damaged(self._table.path, f"a row holds only {line.strip()[:40]!r}")
        return "\t".join(split_cells(found[0], separator)[: self._labels]), line[found.end() :]


class NpyMap(DenseMap):
    """NumPy's own format, compressed or not. Pickled objects are never loaded."""

    def __init__(
        self, path: Path, resolution: int | None, chroms: tuple[str, ...] | None, bins: Path | None
    ) -> None:
        self.path = path
        with open_binary(path) as file:
            shape, self._dtype = self._read_header(file)
            self._start = file.tell()
        if len(shape) != 2 or shape[0] != shape[1] or not shape[0] or self._dtype.kind not in "fiu":
            raise InputError(
                f"{path} holds an array of {self._dtype} with shape {shape}. "
                "Save a square matrix of numbers."
            )
        super().__init__(path, shape[0], [], resolution, chroms, bins)
        list(self._rows([self._size - 1]))  # Refuses a file that is cut short.

    def _read_header(self, file: BinaryIO) -> tuple[tuple[int, ...], np.dtype]:
        npy = np.lib.format
        try:
            is_first_version = npy.read_magic(file) == (1, 0)
            read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
            # Fortran order only swaps the triangles.
            shape, _, dtype = read(file)
        except (ValueError, SyntaxError, tokenize.TokenError) as error:
            raise damaged(self.path, error) from None
        return shape, dtype

    def _rows(self, wanted: list[int]) -> Iterator[np.ndarray]:
        row_bytes = self._size * self._dtype.itemsize
        with open_binary(self.path) as file:
            for row in wanted:
                file.seek(self._start + row * row_bytes)
                data = file.read(row_bytes)
                if len(data) < row_bytes:
                    raise damaged(self.path, f"it ends before row {row + 1:,} of {self._size:,}")
                yield np.frombuffer(data, self._dtype)


def _as_slice(indices: np.ndarray) -> slice | np.ndarray:
    """The same indices. A slice is several times faster, and most files allow one."""
    is_unbroken = len(indices) > 0 and (np.diff(indices) == 1).all()
    return slice(indices[0], indices[-1] + 1) if is_unbroken else indices


def _label_columns(table: TextTable) -> int:
    """Labels are text, or numbers that rise from row to row, as contacts do not for long."""
    rows = [cells for cells in table.head if len(cells) > _MOST_LABEL_COLUMNS]
    labels = text_columns(table.head[len(table.head) // 2], table.separator)
    if len(rows) > _MOST_LABEL_COLUMNS + 1:
        for column in range(labels, _MOST_LABEL_COLUMNS):
            values = np.array(
                [read_number(cells[column], table.separator) for cells in rows], float
            )
            if (np.diff(values) > 0).mean() > 0.8:
                labels = column + 1
    return labels


def _positions(labels: list[str]) -> pd.DataFrame | None:
    """What labels such as `chr1:0-40000` or `40000` say; None if they only number the rows."""
    for pattern in (_POSITION.fullmatch, *(locus.search for locus in _LOCI)):
        found = [pattern(label.replace(",", "")) for label in labels]
        if len(found) > 1 and all(found):
            table = pd.DataFrame([match.groupdict() for match in found if match]).dropna(axis=1)
            for column in table.columns.intersection(["start", "end"]):
                table[column] = table[column].astype(float).round().astype(np.int64)
            if (table["start"].diff().abs() > 1).mean() >= 0.5:
                return table
    return None
