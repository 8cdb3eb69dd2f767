"""Draw the table of peers in docs/performance.md: uv run scripts/plot_speed.py"""

from pathlib import Path

from matplotlib.figure import Figure

from gpuhic.plots import palette
from gpuhic.plots.style import house_style

DOCS = Path(__file__).resolve().parents[1] / "docs"
GOAL = 2


def main() -> None:
    section = (DOCS / "performance.md").read_text().split("\n## ")[1]
    rows = [line.strip("| ").split(" | ") for line in section.splitlines() if line.startswith("|")]
    names = [f"{work}: {peer.split()[0]}" for work, _, _, peer, _, _ in rows[2:]]
    ratios = [float(row[-1]) for row in rows[2:]]
    with house_style():
        figure = Figure(figsize=(6.5, 4))
        axes = figure.subplots()
        colours = [palette.BLUE if ratio >= GOAL else palette.GREY for ratio in ratios]
        bars = axes.barh(names, [ratio - 1 for ratio in ratios], left=1, color=colours)
        for bar, ratio in zip(bars, ratios, strict=True):
            axes.text(1.08 * max(ratio, 1), bar.get_center()[1], f"{ratio:g}", va="center")
        axes.set(xscale="log", xlim=(0.8, 400), ylim=(len(names) - 0.4, -0.6))
        axes.set_xticks([1, GOAL, 10, 100], ["1", str(GOAL), "10", "100"])
        key = f" (grey: under {GOAL})" if min(ratios) < GOAL else ""
        axes.set_xlabel(f"Times as fast as the peer, on one core{key}")
        figure.savefig(DOCS / "images" / "speed.png")


if __name__ == "__main__":
    main()
