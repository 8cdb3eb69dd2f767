"""The TSV tables that stages write: tidy, with empty cells for missing values."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from gpuhic.io.files import require_file

# A spreadsheet would run such a cell as a formula. A leading apostrophe keeps it text.
_FORMULA = re.compile(r"'*\s*([=@]|[+-](?![\d.]*$))")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write floats to eight significant digits, and users' text so that it stays text."""
    safe = table.rename(columns=_as_text)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        changed = {cell: _as_text(cell) for cell in safe[column].dropna().unique()}
        if any(cell != text for cell, text in changed.items()):
            safe[column] = safe[column].map(changed)
    # Values repeat, and pandas would format each cell on its own. Adding 0 turns -0 into 0.
    for column in safe.select_dtypes("floating"):
        codes, values = pd.factorize(safe[column])
        safe[column] = np.array([*map("{:.8g}".format, (values + 0.0).tolist()), ""], object)[codes]
    safe.to_csv(path, sep="\t", index=False, lineterminator="\n")


def read_table(path: Path, text_columns: list[str]) -> pd.DataFrame:
    """Read what `write_table` wrote. In `text_columns`, `NA` and `001` stay as they are."""
    require_file(path)
    table = pd.read_csv(
        path,
        sep="\t",
        dtype={_as_text(column): str for column in text_columns},
        keep_default_na=False,
        na_values=[""],
        skip_blank_lines=False,
    ).rename(columns=_as_given)
    for column in text_columns:
        table[column] = table[column].map(_as_given, na_action="ignore")
    return table


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _as_given(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
