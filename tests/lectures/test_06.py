"""The claims of lecture 6."""

from functools import partial

import cvxpy as cp
import numpy as np
import pytest
from scipy.special import expit

import stabviz as sv
from instructor.lectures import lecture
from tests.lectures.prose import lecture_says

says = partial(lecture_says, 6)


def view(name, preset=None, **settings):
    demo = lecture(6).demos[name]
    return demo.view(**(demo.presets[preset] if preset else {}) | settings)


def test_numbered_results():
    says("Theorem 6.1", "Theorem 6.2", "Corollary 6.3", "Theorem 6.4")


def test_distance_attained_natural_and_broken():
    errors = lecture(6).names["errors"]
    (linear,) = view("near_the_minimum").verdicts
    assert linear.value.value == pytest.approx(np.sqrt(2 * errors / 0.5), rel=1e-6)
    assert linear.ratio == pytest.approx(1, rel=1e-6)
    (logistic,) = view("near_the_minimum", "logistic").verdicts
    assert logistic.ratio[0] == pytest.approx(np.sqrt(0.1 / (0.1 + 1 / 4)), rel=1e-4)
    (flat,) = view("near_the_minimum", "flat bottom").verdicts
    assert flat.value.value == pytest.approx((2 * errors / 0.5) ** 0.25, rel=1e-6)
    assert "costs up to 0.17 in risk, against L√(2ε₀/λ) = 0.3." in view("near_the_minimum").caption


def test_descent_projects_and_weights_its_iterates():
    # Iterates 0, (0.6, 0.8) after projection, and (0.3, 0.4).
    steps, start = np.array([1, -0.1, 7]), np.zeros((1, 2))
    averages = lecture(6).names["descend"](lambda w: np.array([[-3.0, -4.0]]), steps, start)
    assert averages[:, 0] == pytest.approx(np.outer([0, 2 / 3, 3.5 / 6], [0.6, 0.8]))


@pytest.mark.parametrize("lam", [0.1, 1])
def test_the_hard_objective_against_cvxpy(rng, lam):
    error = lecture(6).names["hard"](lam, 5)[0]
    x = cp.Variable(5)
    objective = cp.max(x) + lam / 2 * cp.sum_squares(x)
    least = cp.Problem(cp.Minimize(objective), [cp.norm(x) <= 1]).solve(solver=cp.CLARABEL)
    w = rng.uniform(-0.4, 0.4, size=(20, 5))
    assert error(w) == pytest.approx(w.max(axis=1) + lam / 2 * (w**2).sum(axis=1) - least, abs=1e-6)


@pytest.mark.parametrize("name", ["hard", "svm"])
def test_subgradients_support_their_objectives_with_curvature_lambda(rng, name):
    error, gradient, L, _ = lecture(6).names[name](0.5, 5 if name == "hard" else rng)
    w, u = rng.uniform(-0.44, 0.44, size=(2, 500, 5))
    u = w + (u - w) * rng.uniform(size=(500, 1)) ** 4
    below = error(w) + (gradient(w) * (u - w) + 0.5 / 2 * (u - w) ** 2).sum(axis=1)
    assert np.all(error(u) >= below - 1e-12)
    assert np.all(np.linalg.norm(gradient(w), axis=1) <= L)


def test_shrinking_and_constant_steps():
    says("38% of the bound")
    stops = lecture(6).names["stops"]
    right, constant = view("descent").verdicts
    assert right.bound == pytest.approx(sv.bounds.descent_error(1, stops, L=2))
    assert right.ratio[-1] < right.ratio[stops == 20] / 5
    assert np.ptp(constant.value.value[stops >= 20]) < 0.01
    assert constant.crossed()
    short = view("descent", "step too short").verdicts[1]
    assert short.crossed()
    assert short.value.value[-1] > 0.7 * short.value.value[0]
    assert view("descent", "lucky step").verdicts[1].ratio[-1] < 0.05
    tightest = view("descent", "tightest").verdicts[0]
    assert round(100 * tightest.ratio[-1]) == 38
    assert tightest.value.value[-1] > tightest.value.value[0]
    right, constant = (verdict.value.value for verdict in view("descent", "SVM").verdicts)
    assert 0 < right[-1] < constant[-1]
    assert constant[-1] > constant[stops == 50] / 3


def test_the_budget_is_where_each_bound_is_half_the_target():
    says(r"$\lambda = 0.1$ and $\varepsilon = 0.01$", "9680 examples and 23 million steps")
    shown, L, T = view("budget"), 1.1, 16 * 1.1**4 / (0.1 * 0.01) ** 2
    assert round(T / 1e6) == 23
    assert "m = 9680, ε₀ = 1.0e-06, T = 2.3e+07, mT = 2.3e+11" in shown.caption
    assert sv.bounds.regularized_stability(0.1, 9680, L=L) == pytest.approx(0.01 / 2)
    assert L * np.sqrt(2 * sv.bounds.descent_error(0.1, round(T), L=L) / 0.1) == pytest.approx(
        0.005
    )
    (sampling,) = shown.verdicts
    assert sampling.bound == pytest.approx(sv.bounds.regularized_stability(0.1, sampling.x, L=L))
    first = L * np.sqrt(2 * sv.bounds.descent_error(0.1, 1, L=L) / 0.1)
    assert shown.curve("bound", 1).value[0] == pytest.approx(first)
    assert np.all((sampling.ratio[1:] > 1 / 200) & (sampling.ratio[1:] < 1 / 40))
    assert np.all(shown.curve("cost", 1).value[2:] < 0.01 / 2)
    assert "m = 96800, ε₀ = 1.0e-08, T = 2.3e+09" in view("budget", "ten times finer").caption


def literal_sgd(gradient, sample, picks, eta, d):
    w, path = np.zeros(d), []
    for i in picks:
        w = w - eta * gradient(w, sample[i])
        path.append(w)
    return np.array(path)[lecture(6).names["shown"] - 1]


def test_the_closed_forms_are_what_sgd_does(rng):
    def kinked(w, z):
        return -np.ones(400) / 20 if z else (np.arange(400) == w.argmax()) * (w.max() > 0)

    names, picks = lecture(6).names, rng.integers(50, size=(400, 3))
    changed = np.arange(50) == 0
    for k, column in enumerate(picks.T):
        w = literal_sgd(kinked, changed, column, 0.1, 400)
        assert not literal_sgd(kinked, 0 * changed, column, 0.1, 400).any()
        distance, change = names["kinked"](picks, 50, 0.1, rng)
        assert distance[:, k] == pytest.approx(np.linalg.norm(w, axis=1))
        assert change[:, k] == pytest.approx(abs(w.sum(axis=1)) / 20)
        signs = np.ones(50), 1 - 2 * changed
        w, other = (literal_sgd(lambda w, z: z, sample, column, 0.1, 1) for sample in signs)
        assert names["linear"](picks, 50, 0.1, rng)[0][:, k] == pytest.approx(abs(w - other)[:, 0])


def test_the_logistic_pair_is_what_sgd_does(rng):
    names, picks, seed = lecture(6).names, rng.integers(50, size=(400, 2)), rng.integers(2**32)
    distance, change = names["smooth"](picks, 50, 0.2, np.random.default_rng(seed))
    drawn = np.random.default_rng(seed).choice(64, 50, p=names["logistic"].probabilities)
    sample = names["yx"][drawn]
    flipped = np.vstack([-sample[0], sample[1:]])
    w, other = (
        literal_sgd(lambda w, z: -expit(-w @ z) * z, S, picks[:, 1], 0.2, 5)
        for S in (sample, flipped)
    )
    assert distance[:, 1] == pytest.approx(np.linalg.norm(w - other, axis=1))
    assert change[:, 1] == pytest.approx(
        abs(np.log(expit(w @ flipped[0]) / expit(other @ flipped[0])))
    )


def test_drift_attained_natural_and_broken():
    (linear,) = view("drift").verdicts
    assert linear.bound == pytest.approx(sv.bounds.sgd_stability(0.1 * linear.x, 100, L=1))
    low, high = linear.value.interval(1e-11)
    assert low[-1] < linear.bound[-1] < high[-1]
    natural = view("drift", "natural case")
    assert 0 < natural.verdicts[0].ratio[-1] < 0.5
    assert view("drift", "kink").verdicts[0].ratio[-1] > 2


def test_shared_examples_pull_logistic_runs_together(rng):
    picks = rng.integers(1, 100, size=(400, 20))
    picks[0] = 0
    distance, _ = lecture(6).names["smooth"](picks, 100, 0.1, rng)
    assert np.all(np.diff(distance, axis=0) < 0)


def test_early_stopping_is_like_a_penalty():
    shown, time = view("early_stopping"), 2 * lecture(6).names["times"]
    floors = []
    for label, verdict in zip(["SGD", "penalty"], shown.verdicts, strict=True):
        risk = shown.curve(label, 0).value
        floors.append(risk.argmin())
        assert risk.min() < min(risk[0], risk[-1]) - 0.02
        assert np.all(np.diff(verdict.value.value[1:]) > 0)
        sharp = sv.bounds.regularized_stability(1 / time, 15, L=1, sharp=True)
        assert verdict.bound == pytest.approx(sharp)
        assert verdict.bound[floors[-1]] > np.log(2)
    assert abs(floors[0] - floors[1]) <= 2
    more = {eta: view("early_stopping", "more data", eta=eta) for eta in (1, 2, 4)}
    assert more[2].curve("SGD", 0).value.argmin() > floors[0]
    assert more[1].curve("SGD", 0).value[-1] < more[4].curve("SGD", 0).value[-3]  # at ηT = 256


def test_both_learners_are_what_the_table_says(rng):
    names = lecture(6).names
    _, stopped, penalized = names["both_learners"](10, 4, rng)
    assert np.linalg.norm(penalized, axis=-1).max() < names["wide"].R / 2
    # The mean of w₁ = 0 and w₂, which is a step η along a gradient of norm ½.
    assert np.linalg.norm(stopped[0], axis=1) == pytest.approx(4 / 2 / 2)
