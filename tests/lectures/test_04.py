"""The claims of lecture 4, on Hoeffding's inequality."""

import itertools
import math
import re
from functools import partial

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import stabviz as sv
from instructor.lectures import lecture
from tests.lectures.prose import lecture_says

EPSILONS = np.arange(1, 31) / 100
BOUNDS = "Hoeffding", "Bernstein", "Chebyshev"


def view(name, preset=None, **settings):
    demo = lecture(4).demos[name]
    return demo.view(**(demo.presets[preset] if preset else {}) | settings)


says = partial(lecture_says, 4)


def at(verdict, x):
    """The value and the bound at one x."""
    (i,) = np.flatnonzero(np.isclose(verdict.x, x))
    return verdict.value.value[i], verdict.bound[i]


def test_results_are_numbered_in_order():
    found = re.findall(r"\*\*(?:Theorem|Lemma|Corollary) (\d\.\d)", lecture(4).prose)
    assert found == ["4.1", "4.2", "4.3", "4.4"]


def test_the_three_tail_bounds_are_the_librarys():
    found = view("five_tails", p=0.2, m=20)
    hoeffding, bernstein, chebyshev = (found.curve(label).value for label in BOUNDS)
    assert hoeffding == pytest.approx(sv.bounds.hoeffding_tail(EPSILONS, 20))
    assert hoeffding == pytest.approx(sv.bounds.mcdiarmid_tail(EPSILONS, [1 / 20] * 20))
    useful = bernstein < 1
    radii = sv.bounds.bernstein_radius(20, variance=0.16, delta=bernstein[useful])
    assert useful.any()
    assert radii == pytest.approx(EPSILONS[useful])
    assert chebyshev == pytest.approx(stats.binom.var(20, 0.2) / (20 * EPSILONS) ** 2)


@pytest.mark.parametrize(("m", "p"), list(itertools.product([10, 100, 1000], [0.01, 0.1, 0.5])))
def test_simulation_meets_the_exact_tail_and_every_bound_is_above(m, p):
    found = view("five_tails", m=m, p=p)
    tail = found.curve("binomial tail").value
    low, high = found.curve("simulated").interval(1e-10)
    assert np.all((low <= tail) & (tail <= high))
    assert all(np.all(tail <= found.curve(label).value) for label in BOUNDS)


def test_which_bound_is_best():
    def best(found, eps):
        return min(BOUNDS, key=lambda label: found.curve(label).value[eps == EPSILONS][0])

    fair, rare = view("five_tails"), view("five_tails", "rare heads")
    close = lecture(4).demos["five_tails"].presets["close in"]["eps"]
    assert [best(fair, close), best(fair, 0.15), best(rare, 0.15)] == [
        "Chebyshev",
        "Hoeffding",
        "Bernstein",
    ]
    assert np.all(fair.curve("Bernstein").value > fair.curve("Hoeffding").value)
    assert np.array_equal(fair.curve("Hoeffding").value, rare.curve("Hoeffding").value)
    assert np.all(rare.curve("binomial tail").value < fair.curve("binomial tail").value)


def test_ties():
    strict = 2 * sum(math.comb(100, k) for k in range(40)) / 2**100
    tied = strict + 2 * math.comb(100, 40) / 2**100
    assert (round(strict, 4), round(tied, 4)) == (0.0352, 0.0569)
    says(r"the tail is 0.0352 with $>$ and 0.0569 with $\ge$")
    assert sv.exact.coin_tail([0.1, 0.09], 100, p=0.5) == pytest.approx([strict, tied])
    assert 0.6 - 0.5 < 0.1


def test_the_opening_classifier():
    one, many = sv.bounds.hoeffding_radius(1000, delta=0.05, hypotheses=[1, 1000])
    says("120 of 1000 test examples. **How far from 12%")
    assert np.round([one, 0.12 - one, 0.12 + one, many], 3).tolist() == [0.043, 0.077, 0.163, 0.073]
    says("radius is 0.043, so we report a risk between 0.077 and 0.163")
    says("grows from 0.043 to 0.073")


@pytest.mark.parametrize(
    ("preset", "eps", "delta", "m"),
    [(None, 0.05, 0.05, 738), ("finer", 0.005, 0.05, 73_778), ("surer", 0.05, 0.001, 1521)],
)
def test_sample_sizes(preset, eps, delta, m):
    assert sv.bounds.hoeffding_tail(eps, m) <= delta < sv.bounds.hoeffding_tail(eps, m - 1)
    assert f"m = {m:,}." in view("radii", preset).caption
    says(f" {m:,}")


@pytest.mark.parametrize(
    ("p", "ratio", "row"),
    [(0.5, "0.72", "0.031 | 0.043 | 0.044"), (0.05, "0.30", "0.013 | 0.043 | 0.020")],
)
def test_the_table_of_radii(p, ratio, row):
    found = view("radii", p=p)
    sizes = found.verdicts[0].x
    exact, hoeffding, bernstein = (found.curve(x).value for x in ("radius", *BOUNDS[:2]))
    assert hoeffding == pytest.approx(sv.bounds.hoeffding_radius(sizes, delta=0.05))
    expected = sv.bounds.bernstein_radius(sizes, variance=p * (1 - p), delta=0.05)
    assert bernstein == pytest.approx(expected)
    assert np.all(exact < bernstein)
    i = list(sizes).index(1000)
    assert f"{exact[i]:.3f} | {hoeffding[i]:.3f} | {bernstein[i]:.3f}" == row
    says(f"| $p = {p}$ | {row} |")
    assert f"{exact[i] / hoeffding[i]:.2f}" == ratio
    says(f"is {ratio}")


def test_copies_miss_however_many_rows_there_are():
    (start,), (more,) = view("copies").verdicts, view("copies", "more rows").verdicts
    assert at(start, 10)[0] == pytest.approx(2 * stats.binom.cdf(45, 100, 0.5))
    assert (round(100 * at(start, 10)[0]), round(100 * at(start, 1)[0], 1)) == (37, 0.7)
    says("promised 5% misses 37% of the time. With *no copies* it misses 0.7%")
    assert at(more, 10)[0] > 0.35


@pytest.mark.parametrize("rule", BOUNDS)
def test_every_rule_fails_on_rows_and_holds_on_coins(rule):
    assert at(view("copies", rule=rule).verdicts[0], 10)[0] > 2 * 0.05
    (repaired,) = view("copies", "count the coins", rule=rule).verdicts
    assert not repaired.broken
    assert repaired.value.value.max() < 0.05


def test_the_union_bound_holds_and_the_radius_for_one_does_not():
    union, single = view("best_of_many").verdicts
    expected = sv.bounds.hoeffding_radius(100, delta=0.05, hypotheses=union.x)
    assert union.bound == pytest.approx(expected)
    assert np.array_equal(single.ratio > 1, single.x >= 10)
    says("already crossed at $K = 10$")
    assert round(np.divide(*at(union, 1000)), 2) == 0.87
    says("they use 0.87 of it")
    assert [round(at(union, K)[1], 2) for K in (1000, 10**6)] == [0.23, 0.30]
    says("from 0.23 to 0.30")
    more = view("best_of_many", "more examples").verdicts[0]
    assert more.bound == pytest.approx(union.bound / np.sqrt(10))


def test_the_exact_quantile_against_real_guessers(rng):
    deviations = np.abs(rng.binomial(100, 0.5, (10_000, 30)) - 50).max(axis=1)
    low, high = sv.quantile(deviations, 0.95).interval(1e-10)
    assert low <= round(100 * at(view("best_of_many").verdicts[0], 30)[0]) <= high


def test_the_best_of_1000_errs_on_about_a_third(rng):
    ax = Figure().subplots()
    lowest = [lecture(4).names["draw_guessers"](ax, 100, 1000, rng) for _ in range(100)]
    expected = np.sum(stats.binom.sf(np.arange(100), 100, 0.5) ** 1000) / 100
    assert expected == pytest.approx(1 / 3, abs=0.01)
    low, high = sv.mean(lowest).interval(1e-10)
    assert low < expected < high


def test_threshold_risks_against_drawn_examples(rng):
    t, risk, empirical = lecture(4).names["threshold_risks"](8, np.array([50]), 4000, rng)
    assert risk == pytest.approx(0.2 + 0.6 * np.abs(t - 0.5))
    x = rng.random((4000, 50, 1))
    labels = (x > 0.5) ^ (rng.random(x.shape) < 0.2)
    drawn = ((x > t) != labels).mean(axis=1)
    largest = [np.abs(values - risk).max(axis=-1) for values in (empirical[0], drawn)]
    low, high = sv.mean(largest[0] - largest[1]).interval(1e-10)
    assert low < 0 < high


def test_the_union_bound_on_m_uc():
    start = view("uniform_convergence")
    before, after = sv.bounds.hoeffding_radius([323, 324], delta=0.05, hypotheses=16)
    assert after <= 0.1 < before
    assert "m = 324." in start.caption
    says(r"(0.1, 0.05) \le 324")
    assert at(start.verdicts[0], 300)[0] < 0.1


def test_finer_thresholds_raise_the_bound_more_than_the_truth(rng):
    _, risk, empirical = lecture(4).names["threshold_risks"](64, np.array([1000]), 10_000, rng)
    deviations = np.abs(empirical[0] - risk)
    coarse, fine = (np.quantile(d.max(axis=1), 0.95) for d in (deviations[:, 3::4], deviations))
    bounds = sv.bounds.hoeffding_radius(1000, delta=0.05, hypotheses=[16, 64])
    assert 0 <= fine - coarse < bounds[1] - bounds[0]


def test_the_covering_bound_is_the_union_bound_at_half_the_accuracy():
    d, L, R, eps, delta = 3, 1.5, 2, 0.3, 0.02
    m = math.ceil((2 * d * math.log(1 + 8 * L * R / eps) + 2 * math.log(2 / delta)) / eps**2)
    K = round(1 + 2 * R / (eps / (4 * L))) ** d
    before, after = sv.bounds.hoeffding_radius([m - 1, m], delta=delta, hypotheses=K)
    assert after <= eps / 2 < before
