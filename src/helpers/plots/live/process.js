// Chapter 17: a Gaussian process through a few points.
"use strict";

// Equations (17.7), (17.10) and (17.11), for one input and a prior variance of 1.
Live.process = (() => {
  const { sum } = Live;
  const dot = (a, b) => sum(a.map((value, i) => value * b[i]));

  // The Matérn kernel of order 5/2.
  function kernel(x, other, ell) {
    const r = (Math.sqrt(5) * Math.abs(x - other)) / ell;
    return (1 + r + (r * r) / 3) * Math.exp(-r);
  }

  // L⁻¹ b by forward substitution. Row i of the lower triangle L has i + 1 entries.
  function solveLower(L, b) {
    const solution = [];
    L.forEach((row, i) => solution.push((b[i] - dot(solution, row)) / row[i]));
    return solution;
  }

  // The lower triangle L for which L Lᵀ = Σ, a row at a time.
  function cholesky(Sigma) {
    const L = [];
    Sigma.forEach((row, i) => {
      const left = solveLower(L, row);
      L.push([...left, Math.sqrt(row[i] - dot(left, left))]);
    });
    return L;
  }

  // `points` holds pairs [x, t]. The result has ln p(t), and `at(x)`, which gives the
  // mean and the variance of the curve's height at x, without the noise.
  function fit(points, ell, sigma) {
    const covariances = (x) => points.map(([other]) => kernel(x, other, ell));
    const Sigma = points.map(([x], i) => covariances(x).map((k, j) => (i === j ? k + sigma ** 2 : k)));
    const L = cholesky(Sigma);
    const whitened = solveLower(L, points.map(([, t]) => t));
    const logDeterminant = 2 * sum(L.map((row) => Math.log(row.at(-1))));
    const constant = points.length * Math.log(2 * Math.PI);

    function at(x) {
      const u = solveLower(L, covariances(x));
      return { mean: dot(u, whitened), variance: 1 - dot(u, u) };
    }
    return { logLikelihood: -(dot(whitened, whitened) + logDeterminant + constant) / 2, at };
  }

  return { fit };
})();

Live.define("process", (figure) => {
  const { linspace, snap } = Live;
  const START = [[0.5, 0.3], [1.5, 1.2], [2.4, 0.6], [3.2, 0.4], [4.1, -0.9], [8.2, 0.5], [9.3, 0.9]];
  const [START_PROBE, STEP] = [6.2, 0.1];
  const Z_90 = 1.645; // A Gaussian has 90% of its probability within this many standard deviations.
  const across = { x: [0, 10], xticks: [0, 2, 4, 6, 8, 10], xlabel: "input x" };
  const curves = figure.plot({
    ...across, title: "The posterior", ylabel: "target t", y: [-3, 3], yticks: [-2, 0, 2],
  });
  const widths = figure.plot({
    ...across, title: "Two kinds of uncertainty", ylabel: "standard deviation",
    y: [0, 1.5], yticks: [0, 0.5, 1, 1.5],
  });
  const grid = linspace(0, 10, 201);
  const points = [...START];
  let [probe, ell, sigma] = [START_PROBE, 1, 0.3];

  figure.legend({ mean: "mean", c3: "epistemic", data: "aleatoric", c2: "both (bands hold 90%)" });
  figure.slider("Length scale", { min: 0.2, max: 6, step: 0.1, value: ell }, (v) => (ell = v));
  figure.slider("Noise", { min: 0.05, max: 1, step: 0.05, value: sigma }, (v) => (sigma = v));
  figure.reset(() => {
    Object.assign(points, START);
    probe = START_PROBE;
  });
  figure.handle(curves, {
    label: "New input", mark: "↔", at: () => [probe, 2.65], steps: () => [STEP, 0],
    move: (x) => (probe = snap(x, STEP)), value: () => `x = ${probe}`,
  });
  START.forEach((_, i) => figure.handle(curves, {
    label: `Point ${i + 1}`, style: "ink hollow", at: () => points[i], steps: () => [STEP, STEP],
    move: (x, t) => (points[i] = [snap(x, STEP), snap(t, STEP)]),
    value: () => `x = ${points[i][0]}, t = ${points[i][1]}`,
  }));

  figure.draw = () => {
    const posterior = Live.process.fit(points, ell, sigma);
    const predict = (x) => {
      const { mean, variance } = posterior.at(x);
      return { x, mean, epistemic: Math.sqrt(variance), total: Math.sqrt(variance + sigma ** 2) };
    };
    const [along, here] = [grid.map(predict), predict(probe)];
    const curve = (name) => along.map((p) => [p.x, p[name]]);
    const edge = (name, z) => along.map((p) => [p.x, p.mean + z * p[name]]);
    const band = (name) => [...edge(name, Z_90), ...edge(name, -Z_90).reverse()];

    curves.clear();
    curves.line(band("total"), "area c2 faint");
    curves.line(band("epistemic"), "area c3 faint");
    curves.line(curve("mean"), "mean");
    curves.dots(points, "ink", 6);
    curves.upright(probe, "ink thin");

    widths.clear();
    widths.line([[0, sigma], [10, sigma]], "data dashed");
    widths.line(curve("total"), "c2");
    widths.line(curve("epistemic"), "c3");
    widths.dots(points.map(([x]) => [x, 0]), "ink", 6);
    widths.upright(probe, "ink thin");

    const show = (number) => snap(number, 0.01).toFixed(2).replace("-", "−");
    return (
      `Log marginal likelihood ${show(posterior.logLikelihood)}. ` +
      `At x = ${probe.toFixed(1)} the mean is ${show(here.mean)}. ` +
      `Standard deviations: epistemic ${show(here.epistemic)}, aleatoric ${show(sigma)}, ` +
      `both ${show(here.total)}.`
    );
  };
});
