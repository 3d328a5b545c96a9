"""A benchmark's results as a Markdown table."""

from collections.abc import Mapping, Sequence
from statistics import median

from .measure import Cost

HEADER = ["contender", "wall time", "fastest to slowest", "ratio", "rows a second", "CPU time", "peak memory"]


def table(results: Mapping[str, Sequence[Cost]], rows: int) -> str:
    """The ratio is of median wall times, to that of the first contender. CPU and memory leave out the servers."""
    baseline = median(cost.wall_seconds for cost in next(iter(results.values())))
    lines = [HEADER]
    for name, costs in results.items():
        walls = [cost.wall_seconds for cost in costs]
        lines.append(
            [
                name.replace("|", "\\|"),
                f"{median(walls):.2f} s",
                f"{min(walls):.2f} to {max(walls):.2f} s",
                f"{median(walls) / baseline:.2f}",
                f"{rows / median(walls):,.0f}",
                f"{median(cost.cpu_seconds for cost in costs):.2f} s",
                f"{median(cost.peak_bytes for cost in costs) / 1e6:.0f} MB",
            ]
        )
    return markdown(lines)


def markdown(lines: list[list[str]]) -> str:
    """The first line is the header."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
