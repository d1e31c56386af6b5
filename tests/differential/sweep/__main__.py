"""Fit every data frame of six R packages here and in live R, and compare the numbers."""

import argparse
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from pyrstats import read_rds
from tests.differential.sweep.case import Case, Reference
from tests.differential.sweep.models import MODELS
from tests.differential.sweep.verdicts import AGREE, UNEXPLAINED, VERDICTS, classify_case
from tests.support.live_r import LiveR


def run_sweep(reference, pattern, verbose):
    """Return the outcomes by model, for the frames whose PACKAGE.NAME matches `pattern`."""
    outcomes = {model: [] for model in MODELS}
    names = reference.call("save_frames", reference.directory)
    for name in filter(re.compile(pattern).search, names):
        path = reference.directory / f"{name}.rds"
        frame = read_rds(path)
        for model in MODELS:
            outcome = classify_case(Case(reference, path, model, frame))
            outcomes[model].append(outcome)
            if outcome.verdict == UNEXPLAINED or (verbose and outcome.verdict != AGREE):
                print(name, model, outcome, file=sys.stderr)
    return outcomes


def print_tables(outcomes_by_model):
    all_outcomes = [outcome for outcomes in outcomes_by_model.values() for outcome in outcomes]
    print(f"| Function | Fits | {' | '.join(VERDICTS)} |\n|---{'|--:' * (len(VERDICTS) + 1)}|")
    for model, outcomes in (outcomes_by_model | {"All": all_outcomes}).items():
        counts = Counter(outcome.verdict for outcome in outcomes)
        cells = [model, len(outcomes), *(counts[verdict] for verdict in VERDICTS)]
        print(f"| {' | '.join(map(str, cells))} |")
    print("\n| Cause | Fits |\n|---|--:|")
    causes = Counter(cause for outcome in all_outcomes for cause in outcome.causes)
    for cause, count in causes.most_common():
        print(f"| {cause} | {count} |")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.differential.sweep", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regex for PACKAGE.NAME")
    parser.add_argument("--cache", type=Path, help="a directory that keeps R's results")
    parser.add_argument("--verbose", action="store_true", help="list all but agreements")
    settings = parser.parse_args()
    with LiveR() as r, tempfile.TemporaryDirectory() as temporary_directory:
        reference = Reference(r, settings.cache or Path(temporary_directory))
        outcomes_by_model = run_sweep(reference, settings.pattern, settings.verbose)
    verdicts = [outcome.verdict for outcomes in outcomes_by_model.values() for outcome in outcomes]
    if not verdicts:
        parser.error(f"pattern {settings.pattern!r} matches no data frame")
    print_tables(outcomes_by_model)
    return int(UNEXPLAINED in verdicts)


if __name__ == "__main__":
    sys.exit(main())
