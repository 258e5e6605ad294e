"""The claims of lecture 3, on McDiarmid's inequality."""

import itertools
import re
from functools import partial

import numpy as np
import pytest
from scipy import stats

import stabviz as sv
from instructor.lectures import lecture
from tests.lectures.prose import lecture_says

SIZES = sv.steps(10, 1_000_000, per_decade=2)


def view(name, preset=None, **settings):
    demo = lecture(3).demos[name]
    return demo.view(**(demo.presets[preset] if preset else {}) | settings)


says = partial(lecture_says, 3)


def at(verdict, x):
    """The value and the bound at one x."""
    (i,) = np.flatnonzero(np.isclose(verdict.x, x))
    return verdict.value.value[i], verdict.bound[i]


def slope(values):
    """On log axes, over the last two decades of SIZES."""
    return np.log10(values[-1] / values[-5]) / 2


def test_results_are_numbered_in_order():
    found = re.findall(r"\*\*(?:Theorem|Lemma|Corollary) (\d\.\d)", lecture(3).prose)
    assert found == ["3.1", "3.2", "3.3", "3.4"]


@pytest.mark.parametrize(("g", "c"), [("mean", 1 / 5), ("empty bins", 1 / 5), ("majority", 1)])
def test_differences_and_laws_against_every_input(g, c):
    names, m = lecture(3).names, 5
    faces = 5 if g == "empty bins" else 2
    inputs = (np.array(list(itertools.product(range(faces), repeat=m))) + 0.5) / faces
    table = names["functions"][g](inputs)
    assert np.ptp(table.reshape(faces, -1), axis=0).max() == pytest.approx(c)
    values, chances = names["law"](g, m)
    assert chances == pytest.approx([np.isclose(table, value).mean() for value in values])


def test_a_search_finds_the_differences():
    for found in view("differences"), view("differences", "a mean"):
        assert found.verdicts[0].value.kind == "searched"
        assert found.verdicts[0].ratio == pytest.approx(1)
    assert at(view("differences", "a vote").verdicts[0], 21)[0] == 1


def test_redrawing_moves_one_input_at_a_time(rng):
    inputs = lecture(3).names["redraw_in_turn"](lambda x: x, 7, rng)
    assert np.array_equal(np.diff(inputs, axis=0) != 0, np.eye(7))


def test_a_short_search_usually_meets_no_tie(rng):
    names, short = lecture(3).names, lecture(3).demos["differences"].presets["a short search"]
    flip = stats.binom.pmf(100, 200, 0.5) / 2
    assert short["m"] == 201
    assert (1 - flip) ** short["pairs"] > 0.8
    changes = names["changes"](names["majority"], 201, 10_000, rng)
    low, high = sv.frequency(changes > 0).interval(1e-10)
    assert low < flip < high


def test_tails_against_the_library():
    (verdict,) = view("tails").verdicts
    assert verdict.bound == pytest.approx(sv.bounds.mcdiarmid_tail(verdict.x, [1 / 51] * 51))
    assert verdict.value.value == pytest.approx(sv.exact.coin_tail(verdict.x - 1e-6, 51, p=0.5))


def test_the_exact_tail_of_the_bins_against_thrown_balls(rng):
    (verdict,) = view("tails", g="empty bins").verdicts
    shares = lecture(3).names["share_of_empty_bins"](rng.random((20_000, 51)))
    far = np.abs(shares - (1 - 1 / 51) ** 51) >= verdict.x[:, None]
    low, high = sv.frequency(far).interval(1e-10)
    assert np.all((low <= verdict.value.value) & (verdict.value.value <= high))


@pytest.mark.parametrize(
    ("preset", "ratio", "phrase"),
    [
        ("many coins", "0.71", "radius is 0.71 of the promised"),
        ("many bins", "0.44", "it is only 0.44"),
        ("a false claim", "3.70", "3.7 times the promised radius"),
    ],
)
def test_radii(preset, ratio, phrase):
    says(phrase)
    assert f"{ratio} times McDiarmid's" in view("tails", preset).caption


def test_the_bins_are_narrower_because_later_balls_fill_them():
    says("is often filled by a later one")
    m = 1001
    stays_empty = (1 - 1 / m) ** np.arange(m)
    # A ball moves the forecast by 1/m, times the chance that no later ball fills its bin.
    steps = stays_empty * (1 - stays_empty) * (stays_empty[::-1] / m) ** 2
    values, chances = lecture(3).names["law"]("empty bins", m)
    variance = (values - values @ chances) ** 2 @ chances
    assert variance == pytest.approx(steps.sum(), rel=0.01)
    assert round(0.71 * np.sqrt(variance / (0.25 / m)), 2) == 0.44


def test_radii_against_the_library():
    promised = sv.bounds.mcdiarmid_radius([1 / 1001] * 1001, delta=0.05)
    assert round(sv.exact.coin_radius(1001, p=0.5, delta=0.05) / promised, 2) == 0.71
    assert round(0.5 / sv.bounds.mcdiarmid_radius([1 / 101] * 101, delta=0.05), 1) == 3.7
    assert sv.bounds.mcdiarmid_tail(0.5, np.ones(101)) > 1


def test_the_gap_nearly_attains_its_bounded_difference():
    start, fair = view("gap_differences"), view("gap_differences", "fair signs")
    change, bound = at(start.verdicts[0], 1)
    assert bound == pytest.approx(2 * 0.02 + 2 / 100)
    assert change == pytest.approx(1.99 - 0.98 * 1.97)  # G = z̄(z̄ − E z) at z̄ = 1 and 0.98
    assert change > max(2 * 0.02, 2 / 100)
    says(f"is {change / bound:.0%} of the bound")
    says("99% of the bound")
    assert round(100 * np.divide(*at(fair.verdicts[0], 1))) == 66
    says("it is 66%")
    assert fair.curve("largest change").value.max() < 4 / 100


def test_a_loss_with_no_floor_crosses():
    change, bound = at(view("gap_differences", "no floor").verdicts[0], 1)
    assert change == pytest.approx(at(view("gap_differences").verdicts[0], 1)[0] + 10 / 100)
    assert change > 2 * bound


def test_both_forms_are_the_librarys(rng):
    beta, M, delta = rng.uniform(0.01, 0.9, (3, len(SIZES)))
    for name, sharp in ("sharp_bound", True), ("classical_bound", False):
        expected = sv.bounds.gap_bound(beta, SIZES, M=M, delta=delta, sharp=sharp)
        assert lecture(3).names[name](beta, SIZES, M, delta) == pytest.approx(expected)
    says("gives 0.196 and the classical form 0.260")
    both = [sv.bounds.gap_bound(0.002, 1000, M=1, delta=0.05, sharp=s) for s in (True, False)]
    assert np.round(both, 3).tolist() == [0.196, 0.260]


def test_the_sharp_form_is_mcdiarmid_on_the_lemma():
    beta, m, M, delta = 0.003, 70, 1.7, 0.02
    eps = lecture(3).names["sharp_bound"](beta, m, M, delta) - beta
    assert sv.bounds.mcdiarmid_tail(eps, [2 * beta + M / m] * m, sides=1) == pytest.approx(delta)


def test_the_average_has_the_stated_gap_and_stability():
    problem = sv.Problem([0.8, 0.2], lambda w: (w - [0, 1]) ** 2)
    samples = np.array([[100 - k, k] for k in range(101)])
    _, _, beta, gaps = lecture(3).names["coin_case"]("average", 100)
    assert gaps == pytest.approx(problem.gap(samples[:, 1:] / 100, samples))
    assert 0.99 * beta < sv.exact.stability(problem, lambda S: S[..., 1:] / 100, 100) <= beta


@pytest.mark.parametrize("preset", [None, "a real learner", "copied examples"])
def test_simulated_misses_agree_with_exact_ones(preset):
    found = view("coverage", preset)
    low, high = found.curve("10,000 samples").interval(1e-10)
    exact = found.curve("chance of a miss").value
    assert np.all((low <= exact) & (exact <= high))


def test_how_often_the_bound_covers():
    constant, real = view("coverage"), view("coverage", "a real learner")
    bound = sv.bounds.gap_bound(0, 1000, M=1, delta=0.05, sharp=True)
    assert round((stats.binom.ppf(0.95, 1000, 0.5) / 1000 - 0.5) / bound, 2) == 0.67
    assert "0.67 times" in constant.caption
    says("quantile is 0.67 of the bound, which misses 0.7% of samples, where 5% are")
    assert round(100 * at(constant.verdicts[0], 0.05)[0], 1) == 0.7
    assert "0.07 times" in real.caption
    says("quantile is 0.07 of the bound")
    assert real.curve("chance of a miss").value.max() < 1e-20
    missed = at(view("coverage", "copied examples").verdicts[0], 0.05)[0]
    assert missed == pytest.approx(stats.binom.cdf(50 * (0.5 - bound), 50, 0.5))
    assert round(100 * missed) == 34
    says("misses 34% of samples")


def test_rates_of_convergence():
    start, perfect = view("convergence"), view("convergence", "perfect stability")
    luck = 0.5 - stats.binom.ppf(0.05, SIZES, 0.5) / SIZES
    assert start.curve("quantile").value == pytest.approx(2 / SIZES + (1 - 2 / SIZES) * luck)
    spelled_out = 2 / SIZES + (2 + 1) * np.sqrt(2 * np.log(2 / 0.05) / SIZES)
    assert start.curve("classical bound").value == pytest.approx(spelled_out)
    threshold = view("convergence", "the threshold")
    for label in "quantile", "sharp bound", "classical bound":
        for found in start, perfect:
            assert slope(found.curve(label).value) == pytest.approx(-0.5, abs=0.01)
    for label in "sharp bound", "classical bound":
        assert np.all(perfect.curve(label).value < start.curve(label).value)
        assert threshold.curve(label).value.min() > 1
        assert slope(threshold.curve(label).value) == pytest.approx(0, abs=0.01)
    assert slope(threshold.curve("quantile").value) == pytest.approx(-0.5, abs=0.01)
    assert "vacuous" in threshold.caption


@pytest.mark.parametrize(("sharp", "limit"), [(False, 5.43), (True, 2.45)])
def test_the_limit_at_the_tuned_penalty(sharp, limit):
    m, L, R = 10**14, 1.3, 0.7
    beta = sv.bounds.regularized_stability(sv.bounds.tuned_lambda(m, L=L, R=R), m, L=L, sharp=sharp)
    bound = sv.bounds.gap_bound(beta, m, M=2, delta=0.05, sharp=sharp)
    assert round(bound / (L * R), 2) == limit
    says(rf"${limit}\,LR$")


def test_the_tuned_gap_converges_and_its_bound_does_not():
    tuned = view("tuned_penalty")
    gap = tuned.curve("quantile").value
    assert [float(f"{q:.2g}") for q in gap[[2, 6, 10]]] == [0.20, 0.019, 0.0019]
    says("0.20, 0.019 and 0.0019 at $m = 10^2$, $10^4$ and $10^6$")
    assert tuned.curve("McDiarmid, classical").value.min() > 2
    assert slope(tuned.curve("Chebyshev").value) == pytest.approx(slope(gap), abs=0.01)
    assert np.all(gap < tuned.curve("Chebyshev").value)


@pytest.mark.parametrize("m", [10, 300])
def test_the_tuned_gap_against_the_solver(m):
    problem = sv.linear_problem()
    samples, chances = sv.exact.samples(problem, m)
    w = sv.regularized_erm(problem, samples, lam=sv.bounds.tuned_lambda(m, L=1, R=1))
    gaps = problem.gap(w, samples)
    expected = lecture(3).names["quantile"](gaps, chances, 0.95)
    assert at(view("tuned_penalty").verdicts[0], m)[0] == pytest.approx(expected)
    assert np.abs(np.diff(gaps)).max() <= 4 / m


def test_a_fixed_penalty_converges_and_confidence_favours_mcdiarmid():
    fixed, sure = view("tuned_penalty", "fixed λ"), view("tuned_penalty", "high confidence")
    for label in "McDiarmid, classical", "Chebyshev":
        assert slope(fixed.curve(label).value) == pytest.approx(-0.5, abs=0.02)
    assert np.all(sure.curve("Chebyshev").value > 5 * sure.curve("McDiarmid, classical").value)
