"""Draw seeded random problems for every model function and compare the results with live R's."""

import argparse
import json
import re
import sys
from collections import Counter

from tests.differential.problem import (
    AGREE,
    UNEXPLAINED,
    VERDICTS,
    Outcome,
    ResultChecker,
    draw_problem,
    load_generators,
    run_problem,
)
from tests.support.live_r import ROOT, LiveR, RError

# The rows of the table in docs/agreement.md, by module of tests.differential.problems.
AREAS = {
    "base": "Random numbers, rounding and printing",
    "formula": "Formulas",
    "formula_helpers": "`d$x`, contrasts, bases, `cov`, summaries of data",
    "models": "`lm`, `glm`, `step` and related functions",
    "diagnostics": "Influence, `stepAIC`, `boxcox`, `lm_ridge`",
    "hypothesis_tests": "Classical tests, distributions, `aov`",
    "survival": "`coxph`",
    "leaps": "`regsubsets`, `leaps`, `bestglm`",
    "glmnet": "`glmnet`, `cv_glmnet`",
    "glmnet_extras": "Assessment, survival curves, `bigGlm`, `makeX`",
    "pls": "PCR and PLS",
    "caret": "`train` and resampling",
    "roc": "ROC curves, error metrics, `sample_split`",
    "bootstrap": "`boot`, `boot_ci`",
    "subsets": "`princomp`, subset plots, Mallows' Cp",
    "model_checks": "lmtest, sandwich and car",
}


def run_generator(name: str, r: LiveR, settings: argparse.Namespace) -> list[Outcome]:
    outcomes, records = [], {}
    path = ROOT / "fixtures" / "differential" / f"{name}.json"
    seeds = set(range(settings.start, settings.start + settings.count))
    if settings.store and path.exists():
        seeds |= set(map(int, json.loads(path.read_bytes())["value"]))
    for seed in sorted(seeds):
        problem, expected, r_message = draw_problem(name, seed), None, ""
        r.assign(problem.inputs)
        try:
            expected = r.run(f"set.seed(1); {problem.r}")
        except RError as error:
            r_message = str(error).strip()
        outcome = ResultChecker(problem, expected).check_result(run_problem(problem))
        outcomes.append(outcome)
        records[seed] = outcome.to_record() | {"expected": expected}
        if outcome.verdict == UNEXPLAINED or (settings.verbose and outcome.verdict != AGREE):
            print(f"{name} seed {seed}: {outcome} {r_message}", file=sys.stderr)
    if settings.store:
        path.parent.mkdir(exist_ok=True)
        content = {"versions": r.run("versions()"), "value": records}
        path.write_text(json.dumps(content, separators=(",", ":")) + "\n")
    return outcomes


def format_row(label: str, outcomes: list[Outcome]) -> str:
    counts = Counter(outcome.verdict for outcome in outcomes)
    max_error = max((outcome.error for outcome in outcomes), default=0)
    cells = [f"{count:,}" for count in (len(outcomes), *(counts[v] for v in VERDICTS))]
    return f"| {' | '.join([label, *cells, f'{max_error:.0e}' if max_error else '0'])} |"


def format_tables(outcomes_by_area: dict[str, list[Outcome]]) -> str:
    """Return the Markdown of docs/agreement.md: verdicts by area, then differences by rule."""
    all_outcomes = [outcome for outcomes in outcomes_by_area.values() for outcome in outcomes]
    lines = [
        f"| Area | Problems | {' | '.join(VERDICTS)} | Largest error |",
        "|---" + "|--:" * (len(VERDICTS) + 2) + "|",
        *(format_row(AREAS[area], outcomes) for area, outcomes in outcomes_by_area.items()),
        format_row("**All**", all_outcomes),
    ]
    rule_counts = Counter(
        rule for o in all_outcomes if o.verdict != UNEXPLAINED for rule in o.rules
    )
    if rule_counts:
        lines += ["", "| Listed difference | Problems |", "|---|--:|"]
        lines += [f"| {rule} | {count:,} |" for rule, count in rule_counts.most_common()]
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.differential", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for names")
    parser.add_argument("--count", type=int, default=250, help="problems per generator")
    parser.add_argument("--start", type=int, default=0, help="the first seed")
    parser.add_argument("--store", action="store_true", help="add to the fixtures, and renew them")
    parser.add_argument("--verbose", action="store_true", help="list all but agreements")
    settings = parser.parse_args()
    names = [name for name in load_generators() if re.search(settings.pattern, name)]
    if not names:
        parser.error(f"pattern {settings.pattern!r} matches none of {', '.join(load_generators())}")
    outcomes_by_area: dict[str, list[Outcome]] = {}
    with LiveR(timeout=90) as r:
        for name in sorted(names, key=lambda name: list(AREAS).index(name.partition(".")[0])):
            outcomes = outcomes_by_area.setdefault(name.partition(".")[0], [])
            outcomes += run_generator(name, r, settings)
    print(format_tables(outcomes_by_area))
    verdicts = {outcome.verdict for outcomes in outcomes_by_area.values() for outcome in outcomes}
    return int(UNEXPLAINED in verdicts)


if __name__ == "__main__":
    sys.exit(main())
