"""The claims of lecture 2: regularization."""

from functools import partial

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import stabviz as sv
from instructor.lectures import lecture
from tests.lectures.prose import lecture_says

ALPHA = 1e-10
LAMS = sv.steps(0.0001, 2)
MANY = sv.steps(10, 100_000, per_decade=2)


def view(name, preset=None, **settings):
    demo = lecture(2).demos[name]
    return demo.view(**(demo.presets[preset] if preset else {}) | settings)


says = partial(lecture_says, 2)


def at(verdict, values, x):
    return values[verdict.x == x].item()


def linear_excess(lam, m, R, mean, L=1):
    """The exact mean excess risk of regularized ERM on the linear loss."""
    k = np.arange(m + 1)
    w = np.clip(-L * (2 * k / m - 1) / lam, -R, R)
    return mean * (w @ stats.binom.pmf(k, m, (1 + mean / L) / 2) + R)


def test_the_geometry_of_a_replaced_label(rng):
    def minimizers(lam, R):
        return sv.regularized_erm(sv.logistic_problem(R=R, d=2), pairs, lam=lam)

    problem, flip = sv.logistic_problem(R=3, d=2), lecture(2).names["flip_clearest"]
    samples = problem.draw(10, trials=300, rng=rng)
    pairs = np.array([samples, [flip(problem, sample) for sample in samples]])
    assert np.all(np.abs(pairs[0] - pairs[1]).sum(axis=-1) == 2)
    assert np.array_equal(*(pairs[..., :32] + pairs[..., 32:]))  # only a label changed
    weak, strong, small = minimizers(0.01, 3), minimizers(0.5, 3), minimizers(0.02, 1)
    far, near = (np.linalg.norm(w[0] - w[1], axis=-1) for w in (weak, strong))
    assert near.max() <= sv.bounds.regularized_stability(0.5, 10, L=1, sharp=True)
    assert "at most 0.4." in view("geometry", "strong penalty").caption
    assert np.median(far) > 4 * np.median(near)
    assert np.linalg.norm(strong, axis=-1).max() < 1
    assert np.mean(np.linalg.norm(small[0], axis=-1) > 1 - 1e-6) > 0.8


@pytest.mark.parametrize(
    ("preset", "share"), [("concave", 1), ("linear", 0.5), ("logistic", 0.21), ("wrong R", 2)]
)
def test_how_much_of_the_bias_bound_is_used(preset, share):
    verdict = view("bias", preset).verdicts[0]
    assert verdict.ratio.max() == approx(share, abs=0.005)
    assert verdict.value.value[-1] == approx(verdict.value.value[-4], rel=0.03)


def test_the_concave_bias_against_a_grid_search():
    says(r"touches the bound at $\lambda = 0.1$")
    verdict, w = view("bias", "concave").verdicts[0], np.linspace(0, 2, 201)
    objective = np.round(verdict.x[:, None] / 2 * w**2 - w**2 / 20, 12)
    assert verdict.value.value == approx((4 - w[objective.argmin(axis=1)] ** 2) / 20)
    assert at(verdict, verdict.ratio, 0.1) == approx(1)


def test_the_sharp_constant_is_attained():
    says(r"at $\lambda = 0.2$ and $m = 100$ the linear loss has $\beta = 0.1$ exactly")
    shown = view("stability", "attained")
    linear = shown.verdicts[0]
    assert at(linear, linear.value.value, 100) == approx(0.1)
    assert linear.ratio == approx(1)
    for label, sharp in ("sharp 2L²/(λm)", True), ("classical 4L²/(λm)", False):
        bound = sv.bounds.regularized_stability(0.2, linear.x, L=1, sharp=sharp)
        assert shown.curve(label).value == approx(bound)


def test_the_logistic_search_and_almost_erm():
    stiff = view("stability", "stiff").verdicts[1]
    assert stiff.value.kind == "searched"
    assert stiff.ratio == approx(0.25, abs=0.03)
    linear, logistic = view("stability", "almost ERM").verdicts
    assert "vacuous" in str(linear) and "vacuous" in str(logistic)
    assert linear.value.value == approx(1)
    assert logistic.ratio.max() < 0.25


def test_a_sample_that_leaves_a_direction_flat_is_less_stable():
    says("samples that leave some direction flat")
    problem, samples = lecture(2).names["logistic"], np.zeros((2, 64))
    across = np.abs(problem.points[:32] @ problem.points[2]).argmin()
    samples[:, [2, 34]] = 500, 499  # one point, with both labels
    samples[[0, 1], [across, across + 32]] = 1  # another, whose label is flipped
    change = np.ptp(problem.losses(sv.regularized_erm(problem, samples, lam=0.002)), axis=0).max()
    sharp = sv.bounds.regularized_stability(0.002, 1000, L=1, sharp=True)
    assert 0.2 * sharp < change < sharp


def test_the_flagship_draws_the_bound_and_its_terms():
    shown = view("tradeoff", m=70, R=12)
    assert shown.curve("bound").value == approx(sv.bounds.excess_risk(LAMS, 70, L=1, R=12))
    bias, stability = (shown.curve(name).value[1] for name in ("bias λR²/2", "stability 4L²/(λm)"))
    assert [bias, stability] == approx([12 / 70**0.5, 24 / 70**0.5])  # at the tuned λ
    tuned = lecture(2).demos["tradeoff"].presets["tuned"]
    assert tuned["lam"] == approx(sv.bounds.tuned_lambda(tuned["m"], L=1, R=tuned["R"]))


def test_the_measured_u(rng):
    says("the bound there is 12, and $w = 0$ scores 0.24")
    problem, verdict = sv.logistic_problem(R=20), view("tradeoff", "tuned").verdicts[0]
    ignoring, excess = problem.excess_risk(np.zeros(5)), verdict.value.value
    assert ignoring == approx(0.24, abs=0.005)
    assert at(verdict, verdict.bound, 0.02) == approx(12)
    assert "vacuous" in str(verdict)
    assert min(excess[0], excess[-1]) > 2 * excess.min()
    assert at(verdict, excess, 0.02) < 1.4 * excess.min()
    assert excess[-1] == approx(ignoring, rel=0.07)
    overfitted = sv.regularized_erm(problem, problem.draw(25, trials=3000, rng=rng), lam=LAMS[0])
    assert problem.excess_risk(overfitted).mean() > ignoring


def test_why_the_u_fades():
    start, more, small = (
        view("tradeoff", **settings).curve("excess risk").value
        for settings in ({}, dict(m=200), dict(R=4))
    )
    assert more[-3:] == approx(start[-3:], rel=0.03)
    assert more[0] < start[0] / 8
    assert more[0] < 1.6 * more.min()
    assert small[0] < 1.5 * small.min()


def test_the_linear_worst_case():
    says("12, against 20", "18% of it", r"over 40% at $\lambda = 0.1$")
    verdict = view("tradeoff", "tuned").verdicts[1]
    assert "vacuous" not in str(verdict)
    assert at(verdict, verdict.ratio, 0.02) == approx(0.18, abs=0.005)
    assert at(verdict, verdict.ratio, 0.1) > 0.40
    assert np.all(np.diff(verdict.value.value) > -1e-12)  # no U
    finer = max(linear_excess(0.02, 25, 20, mean) for mean in np.linspace(0, 1, 300))
    assert at(verdict, verdict.value.value, 0.02) == approx(finer, rel=1e-3)


def test_the_constants_of_the_rate():
    says(r"$\varepsilon = 0.1$ that is 900", "only to 2.83")
    assert sv.bounds.excess_risk(sv.bounds.tuned_lambda(900, L=1, R=1), 900, L=1, R=1) == approx(
        0.1
    )
    m, L, R, factors = 37, 1.7, 0.6, np.linspace(0.5, 2, 1501)
    lams, unit = factors * sv.bounds.tuned_lambda(m, L=L, R=R), L * R / m**0.5
    for sharp, best, least in (True, 1, 2), (False, 2**0.5, 2.83):
        bound = sv.bounds.excess_risk(lams, m, L=L, R=R, sharp=sharp) / unit
        assert factors[bound.argmin()] == approx(best, abs=0.001)
        assert bound.min() == approx(least, abs=0.005)


@pytest.mark.parametrize(("L", "least", "most"), [(1, 0.17, 0.2), (20, 1.9, 2.3)])
def test_the_linear_rate(L, least, most):
    verdict, tuned = view("rate", L=L).verdicts[1], sv.bounds.tuned_lambda(MANY, L=1, R=4)
    assert verdict.bound == approx(sv.bounds.excess_risk(tuned, MANY, L=1, R=4))
    truth = [linear_excess(lam, m, 4, L / m**0.5, L) for lam, m in zip(tuned, MANY, strict=True)]
    low, high = verdict.value.interval(ALPHA)
    assert np.all((low < truth) & (truth < high))
    assert np.all((least < truth / verdict.bound) & (truth / verdict.bound < most))


def test_the_logistic_rate():
    verdict = view("rate", "enough data").verdicts[0]
    assert "vacuous" not in str(verdict)
    assert np.all(np.diff(verdict.ratio[-4:]) < 0)


def test_the_dimension_enters_only_through_the_size_of_the_vectors(rng):
    scaled, raw = view("dimension", "a million features").verdicts
    assert scaled.value.value[2:] == approx(0.1, rel=0.1)  # half of what w = 0 scores
    assert raw.value.value[-1] / raw.value.value[-3] == approx(10, rel=0.02)
    for verdict in scaled, raw:
        low, high = verdict.value.interval(ALPHA)
        assert low[0] < linear_excess(0.4, 25, 1, 0.2) < high[0]
    # The same experiment in 10 dimensions, with every coordinate drawn.
    for verdict, scale in (scaled, 10**-0.5), (raw, 1):
        means = scale * (2 * rng.binomial(25, 0.6, (20_000, 10)) / 25 - 1)
        w = -means / np.maximum(0.4, np.linalg.norm(means, axis=1, keepdims=True))
        low, high = verdict.value.interval(ALPHA)
        assert low[1] < 0.2 * scale * (w.sum(axis=1).mean() + 10**0.5) < high[1]


def test_without_convexity():
    says(r"$\beta = 1$, against $4L^2/(\lambda m) \approx 0.198$")
    verdict = view("nonconvex", "five times over").verdicts[0]
    assert verdict.value.value == approx(1)
    assert at(verdict, verdict.bound, 101) == approx(0.198, abs=5e-4)
    for lam in (1, 2):
        verdict = view("nonconvex", lam=lam).verdicts[0]
        assert verdict.value.value == approx((verdict.x + 1) / (2 * lam * verdict.x))
        assert verdict.crossed()
