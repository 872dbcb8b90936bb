// Chapter 14: two costs, and the stock that they make best.
"use strict";

Live.define("decision", (figure) => {
  const { range, sum, gaussian, snap } = Live;
  const [START, LIMITS, STEP] = [{ short: 4, waste: 1 }, [0.1, 5], 0.1];
  const prices = figure.plot({
    title: "The cost of one sandwich", x: [0, 5.3], y: [0, 2], height: 190,
    xticks: range(6), xlabel: "dollars",
  });
  const tomorrow = figure.plot({
    title: "Tomorrow's demand", x: [0, 260], y: [0, 0.026], height: 190,
    xticks: [0, 50, 100, 150, 200, 250], xlabel: "sandwiches", ylabel: "density",
  });
  const costs = { ...START };
  const bars = [
    { name: "short", words: "Too few", style: "c3", y: 1.3 },
    { name: "waste", words: "Too many", style: "c0", y: 0.35 },
  ];

  // Demand in thin slices, each named by its middle.
  const density = (t) => 0.3 * gaussian(t, 60, 10) + 0.7 * gaussian(t, 190, 15);
  const slices = range(3000).map((i) => (i + 0.5) * STEP);
  const chances = slices.map((t) => density(t) * STEP);
  const average = (f) => sum(slices.map((t, i) => f(t) * chances[i]));
  const mean = average((t) => t);
  const expectedCost = (a) => average((t) => (t > a ? costs.short * (t - a) : costs.waste * (a - t)));

  function quantile(level) {
    let below = 0;
    return slices[chances.findIndex((chance) => (below += chance) >= level)];
  }

  for (const { name, words, style, y } of bars) {
    figure.handle(prices, {
      label: words, mark: "↔", style, at: () => [costs[name], y], steps: () => [0.1, 0],
      move: (x) => (costs[name] = snap(x, 0.1)), limits: () => LIMITS,
      value: () => `${costs[name].toFixed(1)} dollars`,
    });
  }
  figure.reset(() => Object.assign(costs, START));
  figure.legend({ c0: "some are left over", c3: "sold out", mean: "the mean" });

  figure.draw = () => {
    const level = costs.short / (costs.short + costs.waste);
    const best = quantile(level);
    const curve = (low, high) => Live.linspace(low, high, 200).map((t) => [t, density(t)]);
    prices.clear();
    for (const { name, words, style, y } of bars) {
      prices.rectangle([0, costs[name]], [y - 0.15, y + 0.15], style);
      prices.text(0, y, `${words}: ${costs[name].toFixed(1)}`, "", 0, -17);
    }
    tomorrow.clear();
    tomorrow.area(curve(0, best), "c0 edged");
    tomorrow.area(curve(best, 260), "c3 edged");
    tomorrow.line([[mean, 0], [mean, 0.016]], "mean");
    tomorrow.line([[best, 0], [best, 0.021]], "ink");
    tomorrow.text(best, 0.021, "best", "middle", 0, -5);
    return (
      `The critical ratio, too few ÷ (too few + too many), is ${level.toFixed(2)}. ` +
      `Stock ${best.toFixed(0)}, the ${(100 * level).toFixed(0)}% quantile. ` +
      `Its expected cost is ${expectedCost(best).toFixed(1)} dollars, ` +
      `and stocking the mean costs ${expectedCost(mean).toFixed(1)}.`
    );
  };
});
