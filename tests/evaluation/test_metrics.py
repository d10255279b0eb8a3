"""The statistics, against values that were worked out by other means."""

import random
from datetime import date

import pytest

from opendeep.core.usage import Usage
from opendeep.evaluation.datasets import Benchmark
from opendeep.evaluation.manifest import Manifest, Setup
from opendeep.evaluation.records import BriefResult, Grade, Question
from opendeep.evaluation.statistics import Graded, paired_difference, plots, share, sign_test, summarise


def outcomes(correct, total):
    return [(1, 1)] * correct + [(0, 1)] * (total - correct)


def bounds(estimate):
    return estimate.low, estimate.high


def row(number, verdict, usage=None, **question):
    asked = Question(id=str(number), text="q", answers=("a",), **question)
    result = BriefResult(question=asked, trial=1, status="timeout", usage=usage or Usage())
    return Graded(result, Grade(id=asked.id, trial=1, grader="rules", verdict=verdict))


def rows_with(**counts):
    verdicts = [verdict for verdict, count in counts.items() for _ in range(count)]
    return [row(number, verdict) for number, verdict in enumerate(verdicts)]


def summary_of(rows, rubric="simpleqa"):
    setup = Setup(
        agent="none", gold_pages=False, today=date.min, seed=0, questions_sha256="", blocked=(), settings={}, prompts={}
    )
    benchmark = Benchmark(version=1, title="", data="", rubric=rubric)
    manifest = Manifest(
        release="", created="", benchmark=benchmark, file_sha256="", setup=setup, questions=9, trials=1, grader="rules"
    )
    return summarise(manifest, rows)


@pytest.mark.parametrize(  # from scipy's binomtest(k, n).proportion_ci(method="wilson")
    ("correct", "total", "expected"),
    [
        (81, 263, (0.25529, 0.36621)),
        (0, 20, (0.0, 0.16113)),
        (1, 29, (0.00611, 0.17176)),
        (30, 30, (0.88649, 1.0)),
        (620, 824, (0.72183, 0.78068)),
    ],
)
def test_one_trial_gives_wilsons_interval(correct, total, expected):
    assert bounds(share(outcomes(correct, total))) == pytest.approx(expected, abs=1e-5)


def test_trials_that_agree_add_no_certainty():
    assert bounds(share([(5, 5)] * 12 + [(0, 5)] * 18)) == pytest.approx(bounds(share(outcomes(12, 30))))
    assert bounds(share([(0, 5)] * 20)) == pytest.approx(bounds(share(outcomes(0, 20))))


def test_trials_never_count_for_more_than_independent_ones():
    assert bounds(share([(1, 2)] * 20)) == pytest.approx(bounds(share(outcomes(20, 40))))


def test_intervals_hold_the_truth_about_95_times_in_100_when_questions_differ_in_difficulty():
    rng, runs = random.Random(0), 1000
    held = held_paired = 0
    for _ in range(runs):
        chances = [rng.choice((0.05, 0.85)) for _ in range(50)]  # 0.45 on average, and 0.55 for the better system
        a, b = ([sum(rng.random() < chance + gain for _ in range(4)) for chance in chances] for gain in (0, 0.1))
        low, high = bounds(share([(correct, 4) for correct in a]))
        held += low <= 0.45 <= high
        low, high = bounds(paired_difference([(after - before) / 4 for before, after in zip(a, b, strict=True)]))
        held_paired += low <= 0.1 <= high
    assert 0.93 < held / runs < 0.97
    assert 0.93 < held_paired / runs < 0.995


def test_the_paired_difference_is_agresti_and_mins():
    # 15 gained, 5 lost, 80 unchanged. Adjusted: 15.5 and 5.5 of 102, so 10/102 +- 1.96 * sqrt(21 - 100/102) / 102.
    difference = paired_difference([1] * 15 + [-1] * 5 + [0] * 80)
    assert (difference.value, *bounds(difference)) == pytest.approx((0.1, 0.01206, 0.18402), abs=1e-5)


def test_a_few_unchanged_questions_leave_doubt():
    assert paired_difference([0] * 10).high == pytest.approx(1.96 / 12, abs=1e-4)


@pytest.mark.parametrize(  # from scipy's binomtest(gains, gains + losses)
    ("gains", "losses", "expected"),
    [(15, 5, 0.0413895), (0, 6, 0.03125), (4, 4, 1.0), (1100, 1000, 0.0307207), (0, 0, 1)],
)
def test_the_sign_test_is_exact(gains, losses, expected):
    assert sign_test(gains, losses) == pytest.approx(expected, rel=1e-4)


def test_simpleqas_scores():
    scores = summary_of(rows_with(correct=6, incorrect=2, not_attempted=2)).scores
    assert {name: score.value for name, score in scores.items()} == pytest.approx(
        {
            "accuracy": 0.6,
            "incorrect": 0.2,
            "not_attempted": 0.2,
            "correct_given_attempted": 0.75,
            "f_score": 2 * 0.6 * 0.75 / (0.6 + 0.75),
        }
    )
    assert bounds(scores["correct_given_attempted"]) == pytest.approx(bounds(share(outcomes(6, 8))))


def test_failures_and_ungraded_results_stay_in_every_denominator():
    summary = summary_of(rows_with(correct=4, incorrect=1, not_attempted=2, failed=2, ungraded=1))
    values = [summary.scores[name].value for name in ("accuracy", "correct_given_attempted", "f_score")]
    assert values == pytest.approx([4 / 10, 4 / 8, 2 * 0.4 * 0.5 / 0.9])
    assert summary.failures == {"timeout": 2}


def test_with_nothing_attempted_there_is_no_share_of_the_attempted():
    scores = summary_of(rows_with(not_attempted=3)).scores
    assert "correct_given_attempted" not in scores
    assert scores["f_score"].value == 0


def test_a_question_counts_under_each_of_its_reasoning_types():
    kinds = [(("table", "time"), "correct"), (("table",), "incorrect"), (("table",), "failed")]
    summary = summary_of([row(n, verdict, groups={"kind": kind}) for n, (kind, verdict) in enumerate(kinds)], "frames")
    slices = [(piece.name, piece.results, piece.score.value) for piece in summary.breakdowns["kind"]]
    assert slices == [("table", 3, pytest.approx(1 / 3)), ("time", 1, 1)]
    assert list(summary.scores) == ["accuracy"]


def test_a_plot_puts_each_result_in_one_band_and_leaves_out_unknown_costs():
    usages = [Usage(searches=1 if number < 10 else 4, seconds=number, dollars=None) for number in range(24)]
    bands = plots([row(number, "correct" if number < 10 else "failed", usage) for number, usage in enumerate(usages)])
    assert [(band.name, band.results, band.score.value) for band in bands["Searches"]] == [("1", 10, 1), ("4", 14, 0)]
    assert [band.name for band in bands["Latency (seconds)"]] == ["0–7", "8–15", "16–23"]
    assert bands["Cost (cents)"] == []
