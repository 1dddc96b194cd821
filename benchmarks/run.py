"""Run the benchmarks behind docs/benchmarks.md. Each result is a JSON line. Run nothing else."""

import argparse
from pathlib import Path

import checks
import encoders
import kills
import learning_curves
import long_texts
import mislabelled
import papers
import quality
import reading
import searching
import speed
import traps

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        quality.quality,
        quality.rivals,
        encoders.encoders,
        quality.heads,
        searching.samplers,
        searching.portfolio,
        searching.dropping,
        papers.methods,
        speed.stock,
        speed.first_run,
        speed.commands,
        speed.winners,
        speed.shapes,
        speed.workers,
        speed.scale,
        long_texts.long_texts,
        speed.coordinator,
        kills.kills,
        traps.traps,
        reading.audit,
        checks.checks,
        mislabelled.mislabelled,
        learning_curves.learning_curves,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of tasks/, samples/ and originals/")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)}; default: all")
    options = parser.parse_args()
    for name in options.names or BENCHMARKS:
        BENCHMARKS[name](options.data.resolve())
