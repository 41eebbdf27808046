"""Sets the `driver` threshold on held-out tumours, and measures the scores on them."""

import itertools

import numpy as np

from driveratlas.arrays import Bools, Floats, Ints
from driveratlas_build.metrics import Figure, ratio_figure
from driveratlas_build.scores.held_out import MOVES
from driveratlas_build.scores.levels import LEVEL_SCORES
from driveratlas_build.workspace import Workspace
from driveratlas_build.writers import write_rows, write_table
from driveratlas_schema import tables
from driveratlas_schema.coordinates import BASES
from driveratlas_schema.terms import Call


def set_calls(work: Workspace) -> None:
    settings, burden = work.recipe.model, work.load("burden")
    folds = range(settings.folds)
    (sample, level, silent), (moved_sample, moved_level, change) = (
        np.hstack([work.load(f"held_out/{name}_{fold}") for fold in folds])
        for name in ("seen", "moved")
    )
    light = burden <= settings.calling_burden
    calls = _at_least(level[light[sample]])
    false_calls = _at_least(moved_level[light[moved_sample]]) / MOVES
    good = (false_calls <= settings.false_discovery_rate * calls) & (calls > 0)
    good &= settings.possible_score <= LEVEL_SCORES
    threshold = float(LEVEL_SCORES[good].min(initial=1.0))
    is_driver = threshold <= LEVEL_SCORES
    call = np.where(is_driver, Call.driver, settings.possible_score <= LEVEL_SCORES)
    levels = {"level": np.arange(len(call)), "score": LEVEL_SCORES}
    write_table(work, tables.LEVELS, levels | {"call": [Call(at).name for at in call]})
    work.note("thresholds", {"driver": threshold, "possible": settings.possible_score})

    usual = burden[moved_sample] <= settings.hypermutator_burden
    hits = np.bincount(change[usual], is_driver[moved_level[usual]], 16)
    rates = hits / np.maximum(np.bincount(change[usual], minlength=16), 1)
    rows = [
        {"ref": BASES[ref], "alt": BASES[alt], "rate": float(f"{rates[ref << 2 | alt]:.3g}")}
        for ref, alt in itertools.permutations(range(4), 2)
    ]
    write_rows(work, tables.FALSE_CALL_RATES, rows)

    def by_tumour(owner: Ints, values: Floats | Ints | Bools) -> Floats:
        return np.asarray(np.bincount(owner, values, len(burden)), np.float64)

    scores, tumours = LEVEL_SCORES[level], np.ones(len(burden))
    drivers = by_tumour(sample, is_driver[level])
    false = by_tumour(moved_sample, is_driver[moved_level]) / MOVES
    totals = {
        "Sum of scores a tumour": (by_tumour(sample, scores), tumours),
        "Mean score of synonymous mutations": (
            by_tumour(sample, scores * silent),
            by_tumour(sample, silent),
        ),
        "Driver SNVs a tumour": (drivers, tumours),
        "False discovery rate": (false, drivers),
    }
    most, calling = settings.hypermutator_burden, settings.calling_burden
    bounds = sorted({0, calling // 5, calling, most, int(burden.max())})
    groups = [(0, most), (0, most), (0, calling), (0, calling)]
    asked = [*zip(totals, groups, strict=True)]
    asked += itertools.product(list(totals)[2:], itertools.pairwise(bounds))
    figures: list[Figure] = []
    for measure, (low, high) in dict.fromkeys(asked):
        group = (burden > low) & (burden <= high)
        above, below = (values[group] for values in totals[measure])
        if below.sum():
            data = f"held-out tumours with {low + 1:,} to {high:,} mutations"
            figures.append(ratio_figure(measure, data, "driveratlas", above, below))
    gains = np.array([work.recall(f"held_out/gain_{fold}") for fold in folds])
    measure, data = "Log-likelihood over no selection, a fold", "held-out folds"
    figures.append(ratio_figure(measure, data, "driveratlas", gains, np.ones(len(gains))))
    work.note("held_out_figures", figures)


def _at_least(levels: Ints) -> Ints:
    """For each level, how many are as high or higher."""
    return np.cumsum(np.bincount(levels, minlength=len(LEVEL_SCORES))[::-1])[::-1]
