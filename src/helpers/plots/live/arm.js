// Chapter 8: its two networks reach for a goal. The build writes their weights to
// arm-weights.js, as Live.armWeights.
"use strict";

Live.armAnswers = (goal) => {
  const { leastSquares, mixture } = Live.armWeights;
  const standard = ({ centre, spread, curves = {} }) => goal
    .map((x, k) => (curves[k] ? Math.asinh((x - curves[k].shift) / curves[k].scale) : x))
    .map((x, k) => (x - centre[k]) / spread[k]);
  const plain = Live.mdn.forward(leastSquares.layers, standard(leastSquares), (a) => Math.max(a, 0));
  const inputs = standard(mixture).map((x) => 4 * Math.asinh(x / 4));
  const z = Live.mdn.forward(mixture.layers, inputs, (a) => a * (1 + Math.tanh(a))).at(-1);
  const { alpha, mu } = Live.mdn.mixture(z, mixture.m);
  const angles = (centre) => centre.map((v, k) => mixture.targetCentre[k] + mixture.targetSpread[k] * v);
  return { mean: plain.at(-1), weights: alpha, postures: mu.map(angles) };
};

Live.define("arm", (figure) => {
  const { linspace, clamp } = Live;
  const [L1, L2, SHOULDER] = [0.8, 0.2, [0.3, 1.2]];
  const square = { height: 346, xlabel: "x₁", ylabel: "x₂" };
  const whole = figure.plot({
    ...square, title: "The arm", x: [0, 1.05], y: [0, 1.05], xticks: [0, 0.5, 1], yticks: [0, 0.5, 1],
  });
  const ticks = [-20, -10, 0, 10, 20];
  const close = figure.plot({
    ...square, title: "Around the goal, in cm", x: [-24, 24], y: [-24, 24], xticks: ticks, yticks: ticks,
  });

  const polar = (r, psi) => [r * Math.cos(psi), r * Math.sin(psi)];
  const elbow = ([first]) => polar(L1, first);
  const tip = (angles) => elbow(angles).map((x, k) => x - polar(L2, angles[0] + angles[1])[k]);
  // At the distance r, the directions that one posture or the other can reach.
  function reach(r) {
    const beta = Math.acos(Math.min((L1 ** 2 + r ** 2 - L2 ** 2) / (2 * L1 * r), 1));
    return [SHOULDER[0] - beta, SHOULDER[1] + beta];
  }
  const radii = linspace(Math.hypot(L1, L2), L1 + L2, 30);
  const outline = [
    ...radii.map((r) => polar(r, reach(r)[0])),
    ...linspace(...SHOULDER, 30).map((psi) => polar(L1 + L2, psi)),
    ...radii.map((r) => polar(r, reach(r)[1])).reverse(),
    ...linspace(...reach(radii[0]), 30).map((psi) => polar(radii[0], psi)).reverse(),
  ];
  const START = polar(0.85, 0.75);
  let goal = START;

  figure.legend({ mean: "least squares", c2: "MDN, elbow up", c3: "MDN, elbow down", data: "within reach" });
  figure.reset(() => (goal = START));
  figure.handle(whole, {
    label: "Goal", style: "ink hollow", at: () => goal, steps: () => [0.01, 0.01],
    value: () => goal.map((x) => x.toFixed(2)).join(", "),
    move(x, y) {
      const r = clamp(Math.hypot(x, y), radii[0], L1 + L2);
      goal = polar(r, clamp(Math.atan2(y, x), ...reach(r)));
    },
  });

  function drawArm(angles, style, opacity) {
    const [joint, end] = [elbow(angles), tip(angles)];
    whole.line([[0, 0], joint, end], `${style} thick`, { opacity });
    whole.dots([joint], style, 10, { opacity });
    const zoomed = (point) => point.map((x, k) => 100 * (x - goal[k]));
    const forearm = linspace(0, 1, 41).map((s) => zoomed(joint.map((x, k) => x + s * (end[k] - x))));
    const shown = forearm.filter((point) => Math.max(...point.map(Math.abs)) <= 24);
    if (shown.length) close.line(shown, `${style} thick`, { opacity });
    return `misses by ${(10 * Math.hypot(...zoomed(end))).toFixed(1)} mm`;
  }

  figure.draw = () => {
    const { mean, weights, postures } = Live.armAnswers(goal);
    whole.clear();
    close.clear();
    whole.line(outline, "area data");
    const words = [`Least squares ${drawArm(mean, "mean", 1)}.`];
    const order = Live.range(weights.length).sort((i, j) => postures[i][1] - postures[j][1]);
    for (const i of order) {
      const up = postures[i][1] < Math.PI;
      const result = drawArm(postures[i], up ? "c2" : "c3", Math.min(1.6 * weights[i], 1));
      const name = `Elbow ${up ? "up" : "down"} has weight ${weights[i].toFixed(2)}`;
      words.push(weights[i] < 0.02 ? `${name}.` : `${name} and ${result}.`);
    }
    close.line([[-2, 0], [2, 0]], "ink");
    close.line([[0, -2], [0, 2]], "ink");
    return words.join(" ");
  };
});
