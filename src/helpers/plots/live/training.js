// Chapter 7: two networks train in the page, and differ only in their error module.
"use strict";

Live.define("training", (figure) => {
  const { linspace, range, sum, gaussian, mdn } = Live;
  const [HIDDEN, BATCH, MOST_STEPS, MOST_ROWS, FLOOR] = [[16, 16], 48, 3000, 1500, 0.02];
  const SPACING = 0.02; // Between the dots of a stroke, however fast it is drawn.
  const axes = {
    x: [-0.1, 1.1], y: [-0.05, 1.05], xticks: [0, 0.5, 1], yticks: [0, 0.5, 1], xlabel: "x", ylabel: "t",
  };
  const plots = ["Least squares", "Mixture density network"].map((title) => figure.plot({ ...axes, title }));
  const [xs, ts] = [linspace(...axes.x, 100), linspace(...axes.y, 90)];
  const stillness = matchMedia("(prefers-reduced-motion: reduce)");
  let [m, running, pen, penAt] = [3, false, null, [0.5, 0.5]];
  let rows, random, steps, stepsLeft, plain, mixed, frame;
  let strokes, ink; // How many rows there were before each stroke, and where the last dot fell.
  let drawing = { rows: [], strokes: [] }; // It is kept while the toy is shown.

  // The networks work in units in which the data has a spread of about 1.
  const SCALE = 0.3;
  const inward = (value) => (value - 0.5) / SCALE;

  // σ = FLOOR + exp(output), so that no component can shrink onto a drawn point.
  const floored = (z) => z.map((v, j) => (j >= m && j < 2 * m ? Math.log(FLOOR + Math.exp(v)) : v));
  function mixtureError(raw, t) {
    const z = floored(raw);
    const { E, delta } = mdn.errorModule(z, t, m);
    return { E, delta: delta.map((d, j) => d * Math.exp(raw[j] - z[j])) };
  }

  function restart() {
    [random, steps, stepsLeft] = [Live.random(3), 0, MOST_STEPS];
    const centres = range(m).map((i) => (3 * (i + 0.5)) / m - 1.5);
    plain = mdn.trainer(HIDDEN, [0], mdn.squaredError, random);
    mixed = mdn.trainer(HIDDEN, [...Array(m).fill(0), ...Array(m).fill(-0.5), ...centres], mixtureError, random);
  }

  function train(count) {
    for (; count > 0 && stepsLeft > 0 && rows.length; count--, steps++, stepsLeft--) {
      const batch = range(BATCH).map(() => rows[Math.floor(random() * rows.length)].map(inward));
      const rate = 0.01 * (0.05 + stepsLeft / MOST_STEPS);
      plain.step(batch, rate);
      mixed.step(batch, rate);
    }
  }

  function animate() {
    train(8);
    running = stepsLeft > 0 && rows.length > 0;
    figure.update();
    if (running) frame = requestAnimationFrame(animate);
  }

  function pause() {
    running = false;
    cancelAnimationFrame(frame);
  }

  function dot(point) {
    ink = point;
    if (rows.length >= MOST_ROWS) return;
    const near = () => plots[0].inside(point.map((value) => value + 0.05 * (random() - 0.5)));
    rows.push(near(), near(), near());
    stepsLeft = Math.max(stepsLeft, MOST_STEPS / 2); // Changed rows are worth more training.
  }

  function startStroke() {
    if (strokes.at(-1) !== rows.length) strokes.push(rows.length);
    ink = penAt;
  }

  function drawTo(point) {
    penAt = point;
    for (let gap; (gap = Math.hypot(point[0] - ink[0], point[1] - ink[1])) >= SPACING;) {
      dot(ink.map((value, k) => value + ((point[k] - value) * SPACING) / gap));
    }
  }

  function drawDot(point) {
    penAt = point;
    startStroke();
    dot(point);
  }

  function undo() {
    rows.length = strokes.findLast((count) => count < rows.length) ?? 0;
    strokes = strokes.filter((count) => count < rows.length);
    stepsLeft = Math.max(stepsLeft, MOST_STEPS / 2);
  }

  function use(ownRows) {
    pause();
    if (pen) drawing = { rows, strokes };
    pen?.remove();
    const draw = Live.random(4);
    const toy = range(500).map(draw).map((t) => [t + 0.3 * Math.sin(2 * Math.PI * t) + 0.2 * (draw() - 0.5), t]);
    ({ rows, strokes } = ownRows ? drawing : { rows: toy, strokes: [] });
    for (const plot of plots) plot.box.classList.toggle("is-drawable", ownRows);
    for (const button of erasers) button.hidden = !ownRows;
    pen = ownRows ? makePen() : null;
    restart();
  }

  function clear() {
    rows.length = strokes.length = 0;
    use(true);
  }

  function makePen() {
    const handle = figure.handle(plots[0], {
      label: "Pen. It adds points as it moves; hold Shift to jump without drawing", mark: "✎",
      at: () => penAt, steps: () => [0.025, 0.025],
      value: () => `x ${penAt[0].toFixed(2)}, t ${penAt[1].toFixed(2)}`,
      move(x, t, event) {
        if (event.shiftKey) penAt = ink = [x, t];
        else drawTo([x, t]);
      },
    });
    for (const type of ["pointerdown", "keydown"]) {
      handle.element.addEventListener(type, (event) => event.repeat || startStroke(), { capture: true });
    }
    return handle;
  }

  // A mouse draws anywhere. A finger must be free to scroll, so it taps, or drags the pen.
  for (const plot of plots) {
    let byMouse;
    const mark = (action, event) => {
      if (!pen) return;
      action(plot.inside(plot.pointed(event)));
      figure.update();
    };
    Live.onDrag(plot.svg, (event) => {
      byMouse = event.pointerType === "mouse";
      if (byMouse) mark(event.type === "pointerdown" ? drawDot : drawTo, event);
    });
    plot.svg.addEventListener("click", (event) => byMouse || mark(drawDot, event));
  }
  const play = figure.button("Train", () => {
    if (running) return pause();
    if (!stepsLeft) restart();
    return stillness.matches ? train(500) : animate();
  });
  figure.reset(() => {
    penAt = [0.5, 0.5];
    use(false);
    drawing = { rows: [], strokes: [] };
  });
  const source = figure.button("Draw my own points", () => use(!pen));
  // Their words change, and the controls after them must not move.
  [play.style.minWidth, source.style.minWidth] = ["15.5em", "12.5em"];
  figure.slider("Components m", { min: 1, max: 6, step: 1, value: m }, (value) => {
    m = value;
    restart();
  });
  const erasers = [figure.button("Undo", undo), figure.button("Clear", clear)];
  figure.legend({ data: "rows", mean: "least-squares prediction", mixture: "predicted density" });
  stillness.addEventListener("change", () => figure.update());
  use(false);

  function shades(x) {
    const { alpha, sigma, mu } = mdn.mixture(floored(mixed.outputs(inward(x))), m);
    const density = (t) => sum(alpha.map((a, i) => a * gaussian(inward(t), mu[i][0], sigma[i])));
    return ts.map((t) => Math.sqrt(density(t) / 2.5));
  }

  figure.draw = () => {
    for (const plot of plots) plot.clear();
    plots[0].dots(rows, "data faint");
    plots[0].line(xs.map((x) => [x, 0.5 + SCALE * plain.outputs(inward(x))[0]]), "mean");
    plots[1].shade(xs.map(shades));
    plots[1].dots(rows, "ink faint", 2);
    const start = stillness.matches ? "Train 500 steps" : "Train";
    play.textContent = running ? "Pause" : stepsLeft ? start : "Train again from the start";
    source.textContent = pen ? "Back to the sine toy" : "Draw my own points";
    // A screen reader should hear the result, and not every frame.
    figure.readout.ariaLive = running ? "off" : "polite";
    if (!rows.length) {
      return "No points yet. Drag the pen, or move it with the arrow keys. A tap puts it down elsewhere, " +
        "and a mouse draws on either panel.";
    }

    const loss = (network, error) =>
      sum(rows.map(([x, t]) => error(network.outputs(inward(x)), [inward(t)]).E)) / rows.length;
    const rmse = SCALE * Math.sqrt(2 * loss(plain, mdn.squaredError));
    const nats = (value) => value.toFixed(2).replace("-", "−");
    return (
      `Step ${steps}, on ${rows.length} points. Training loss in nats: least squares with one ` +
      `width, ${nats(Math.log(rmse * Math.sqrt(2 * Math.PI * Math.E)))}; ` +
      `the mixture (m = ${m}), ${nats(loss(mixed, mixtureError) + Math.log(SCALE))}.` +
      (rows.length < MOST_ROWS ? "" : " The figure takes no more points: Undo or Clear makes room.")
    );
  };
});
