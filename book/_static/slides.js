// Shows the slides of tools/slides.py one at a time. The address holds the slide's number.
(() => {
  const SMALLEST_TEXT = 16;
  const TALL = 1.5; // A picture whose width is less than this many times its height
  const slides = [...document.querySelectorAll(".slide")];
  let current = 0;

  function show(index) {
    current = Math.max(0, Math.min(index, slides.length - 1));
    slides.forEach((slide, k) => slide.classList.toggle("current", k === current));
    history.replaceState(null, "", `#${slides[current].id}`);
  }

  function followAddress() {
    show(slides.findIndex((slide) => `#${slide.id}` === location.hash));
  }

  function fillWindow() {
    const { clientWidth, clientHeight } = document.documentElement;
    const { offsetWidth, offsetHeight } = slides[0];
    const scale = Math.min(clientWidth / offsetWidth, clientHeight / offsetHeight);
    document.body.style.setProperty("--scale", scale);
  }

  function fit(slide) {
    const image = slide.querySelector("img");
    if (image) slide.classList.toggle("tall", image.naturalWidth < TALL * image.naturalHeight);
    const body = slide.querySelector(".body");
    const overflows = () => body.scrollHeight > body.clientHeight || body.scrollWidth > body.clientWidth;
    let size = parseFloat(getComputedStyle(body).fontSize);
    while (size > SMALLEST_TEXT && overflows()) {
      size -= 1;
      body.style.fontSize = `${size}px`;
    }
  }

  function onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === " " && event.target.matches("button")) return; // Space presses it.
    const index = {
      ArrowRight: current + 1, ArrowDown: current + 1, PageDown: current + 1,
      ArrowLeft: current - 1, ArrowUp: current - 1, PageUp: current - 1,
      " ": event.shiftKey ? current - 1 : current + 1,
      Home: 0, End: slides.length - 1,
    }[event.key];
    if (index === undefined) return;
    event.preventDefault();
    show(index);
  }

  window.MathJax = { options: { enableMenu: false }, chtml: { matchFontHeight: false, scale: 1.1 } };
  window.slidesReady = new Promise((resolve) => addEventListener("load", resolve))
    .then(() => window.MathJax.startup.promise)
    .then(() => document.fonts.ready)
    .then(() => slides.forEach(fit));

  addEventListener("keydown", onKey);
  addEventListener("hashchange", followAddress);
  addEventListener("resize", fillWindow);
  document.getElementById("back").addEventListener("click", () => show(current - 1));
  document.getElementById("next").addEventListener("click", () => show(current + 1));
  fillWindow();
  followAddress();
})();
