"""The claims of lecture 7: kernels."""

import math
from functools import partial

import numpy as np
import pytest
from scipy import stats
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KNeighborsClassifier

import stabviz as sv
from instructor.lectures import lecture
from tests.lectures.prose import lecture_says


@pytest.fixture
def names():
    return lecture(7).names


def view(name, preset=None, **settings):
    demo = lecture(7).demos[name]
    return demo.view(**(demo.presets[preset] if preset else {}) | settings)


says = partial(lecture_says, 7)


def square_with_a_star(rng, m=40):
    x = np.vstack([rng.uniform(-1, 1, (m, 2)), [-0.5, 0.45]])
    y = np.append(np.where(x[:m, 1] > 0.5 * np.sin(3 * x[:m, 0]), 1, -1), -1)
    return x, y, 1 - np.eye(m + 1)[[m, 0]]


@pytest.mark.parametrize(("lam", "width"), [(0.05, 0.4), (0.002, 0.2), (0.01, 1)])
def test_the_svm_solves_the_kernel_problem(names, rng, lam, width):
    """Against the dual, solved by coordinate ascent, which uses no features and no ball."""
    x, y, pair = square_with_a_star(rng, m=12)
    scores = names["svm_scores"](x, y, pair, lam, width)[0]
    x, y, gamma = x[:-1], y[:-1], 1 / (2 * width**2)
    Q, a = rbf_kernel(x, gamma=gamma) * np.outer(y, y), np.zeros(12)
    for i in np.tile(np.arange(12), 3000):
        a[i] = min(max(a[i] + 1 - Q[i] @ a, 0), 1 / (lam * 12))
    assert scores == pytest.approx(a * y @ rbf_kernel(x, names["grid"], gamma=gamma), abs=5e-3)


def test_the_neighbour_rule_and_ridge_are_scikit_learns(names, rng):
    x, y, pair = square_with_a_star(rng)
    for kept, scores in zip(pair > 0, names["neighbour_scores"](x, y, pair), strict=True):
        theirs = KNeighborsClassifier(1).fit(x[kept], y[kept]).predict(names["grid"])
        assert np.array_equal(np.sign(scores), theirs)
    ridge = KernelRidge(alpha=0.03 * len(x) / 2, kernel="rbf", gamma=1 / (2 * 0.3**2))
    theirs = ridge.fit(x[:, :1], x[:, 1]).predict(names["line"][:, None])
    assert names["kernel_ridge"](x[:, 0], x[:, 1], 0.03, 0.3) == pytest.approx(theirs, abs=1e-9)


def test_who_gives_the_star_an_island(names, rng):
    star = np.argmin(np.linalg.norm(names["grid"] - [-0.5, 0.45], axis=1))
    samples = [square_with_a_star(rng) for _ in range(20)]
    assert all(names["neighbour_scores"](*sample)[1, star] < 0 for sample in samples)

    def svm(preset):
        settings = lecture(7).demos["boundaries"].presets.get(preset, dict(lam=0.05, width=0.4))
        return np.array(
            [names["svm_scores"](*s, settings["lam"], settings["width"]) for s in samples]
        )

    assert np.mean(svm("start")[:, 1, star] > 0) > 0.5
    assert np.mean(svm("weak penalty")[:, 1, star] < 0) > 0.5
    narrow = svm("narrow kernel")
    assert np.mean(narrow[:, 1, star] < 0) >= 0.25
    assert np.median(np.ptp(narrow, axis=1)) < 0.01
    assert np.ptp(svm("strong penalty"), axis=1).max() <= 1.01 * 2 / 40


def test_the_search_attains_the_sharp_bound_and_typical_samples_do_not(names):
    sizes = names["sizes"]
    (tightest,) = view("svm_stability", "tightest").verdicts
    assert tightest.bound == pytest.approx(
        sv.bounds.regularized_stability(0.1, sizes, L=1, sharp=True)
    )
    assert tightest.ratio[sizes >= 200] == pytest.approx(1, abs=0.005)
    for width in 0.1, 1, 2:
        (pulled,) = view("svm_stability", "every example pulls", width=width).verdicts
        assert pulled.ratio == pytest.approx(1, abs=0.005)
    (natural,) = view("svm_stability", "natural").verdicts
    assert natural.value.value[-1] < natural.value.value[0] / 5
    assert natural.ratio.min() < 0.5
    clean = view("svm_stability", lam=0.01, width=0.1, noise=0.05)
    assert clean.curve("SVM's β").value[-1] == 0


def test_the_formula_for_a_narrow_kernel_is_the_solvers_answer(names, rng):
    for lam in 0.02, 0.1, 1:
        problem = names["five_points"](lam, 0.1, 0.3)
        samples = problem.draw(37, trials=20, rng=rng)
        scores = sv.regularized_erm(problem, samples, lam=lam) @ problem.points[:5].T
        assert scores == pytest.approx(names["narrow_svm"](samples, lam), abs=1e-3)


@pytest.mark.parametrize("x", [1, 5, 10])
def test_the_outlier_against_the_solver(names, x):
    problem = sv.margin_problem([[1], [1], [x], [x]], [1, -1, 1, -1], loss="hinge", R=10)
    losses = problem.losses(sv.regularized_erm(problem, [[30, 30, 1, 0], [30, 30, 0, 1]], lam=1))
    (verdict,) = view("outlier", x=x).verdicts
    drawn = verdict.value.value[names["inputs"] == x]
    assert drawn == pytest.approx(np.ptp(losses, axis=0).max(), rel=5e-3)


def test_the_outlier_costs_its_square(names):
    says("25 times the claim")
    inputs = names["inputs"]
    for preset in "outlier", "more data":
        shown = view("outlier", preset)
        assert shown.verdicts[0].ratio[np.isin(inputs, [1, 5])] == pytest.approx([1, 25])
        true = shown.curve("with κ = x").value
        assert shown.curve("change").value == pytest.approx(np.minimum(true, 2))


def test_the_dent_fades_only_for_ridge(names, rng):
    def moves(preset):
        words = view("ridge_curve", preset).caption.replace(". ", " ").split()
        return float(words[words.index("to") + 1]), float(words[words.index("interpolant") + 2])

    ridge, interpolant = moves("ten times the data")
    assert ridge < 0.1 and ridge < moves(None)[0] / 2
    assert interpolant > 1.3
    assert moves("nearly interpolating")[0] > 0.5
    assert "vacuous" in view("ridge_curve").caption
    assert "vacuous" not in view("ridge_curve", "ten times the data").caption
    assert names["ridge_bound"](0.08, 100) == pytest.approx((1 + math.sqrt(2 / 0.08)) ** 2)


def test_the_shortcut_for_the_squared_loss(names):
    says("$(0.07, 1)$", "predicts about 7", r"\lambda = 0.01", "by 1.3,", "promises 0.32")
    score, change = names["ridge_change"](0.07, 0.01, 10_000)
    x, y = np.append(np.full(9999, 0.07), 1), np.append(np.ones(9999), -1)
    other = np.linalg.lstsq(np.append(x, math.sqrt(50))[:, None], np.append(y, 0))[0][0]
    assert change == pytest.approx((score + 1) ** 2 - (other + 1) ** 2)
    assert (round(score), round(change, 1)) == (7, 1.3)
    assert view("squared_loss").verdicts[0].bound[names["lams"] == 0.01] == pytest.approx(0.32)
    assert not view("squared_loss", "no extrapolation").verdicts[0].broken
    for x0 in lecture(7).demos["squared_loss"].sliders["x0"].values:
        shown = view("squared_loss", x0=x0)
        assert np.all(shown.curve("change").value < shown.curve("Corollary 7.3").value)


def test_the_corollarys_rate_is_real(names):
    says("a sixteenth of the bound")
    lam, m = 1e-6, 1e10
    score, change = names["ridge_change"](math.sqrt(lam / 2), lam, m)
    assert score == pytest.approx(1 / math.sqrt(2 * lam))
    assert change == pytest.approx(1 / (lam**2 * m), rel=0.01)
    assert change == pytest.approx(names["ridge_bound"](lam, m) / 16, rel=0.01)


def test_the_certificate(names):
    says("best error rate is 0.1", "between $10^4$ and $10^5$", "it is about 0.15")
    many, shown = names["many"], view("certificate")
    beta = sv.bounds.regularized_stability(0.1, many, L=1, sharp=True)
    bound = sv.bounds.gap_bound(beta, many, M=1, delta=0.05, sharp=True)
    assert shown.verdicts[0].bound == pytest.approx(bound)
    assert "vacuous" in shown.caption
    promised = dict(zip(many, shown.curve("certificate").value, strict=True))
    assert promised[10**4] > 0.5 > promised[10**5]
    assert round(promised[10**6], 2) == 0.15
    # At λ = 0.1 the scores tend to ±1, and the gap to the error of a coin's frequency.
    low, high = shown.curve("gap").interval(1e-10)
    assert low[-1] < stats.norm.isf(0.05) * math.sqrt(0.1 * 0.9 / many[-1]) < high[-1]
    for preset, least in ("a million examples", 0), ("small λ", 1), ("large λ", 0.8):
        shown = view("certificate", preset)
        assert shown.curve("error rate").value[many >= 1000] == pytest.approx(0.1)
        assert shown.curve("error rate").value[many == 100] < 0.105
        assert shown.curve("certificate").value[many == 10**6] > least


def test_the_price_of_high_probability():
    says("0.1 at $m = 200$", "about 250,000 examples", "150 fresh examples")
    assert sv.bounds.regularized_stability(0.1, 200, L=1, sharp=True) == pytest.approx(0.1)
    m = np.array([245_000, 255_000])
    before, after = sv.bounds.gap_bound(2 / (0.1 * m), m, M=1, delta=0.05, sharp=True)
    assert before > 0.1 > after
    before, after = sv.bounds.hoeffding_tail(0.1, [149, 150], sides=1)
    assert before > 0.05 > after


def test_results_are_numbered_in_order():
    says("**Lemma 7.1", "**Theorem 7.2.**", "**Corollary 7.3.**", "**Theorem 7.4.**")
