// Repairs to the theme, one to a function.
"use strict";

(() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

  // Some controls have a spoken name that differs from their words, which defeats voice control.
  function nameControls() {
    for (const control of all(".search-button-field, details.hide > summary")) {
      control.removeAttribute("aria-label");
    }
    for (const button of all(".theme-switch-button")) {
      button.insertAdjacentHTML("afterbegin", '<span class="visually-hidden">Colour mode</span>');
      button.removeAttribute("aria-label");
    }
  }

  // Save the page's source, where a browser would show it. See tools/downloads.py.
  function saveDownloads() {
    for (const link of all("a.btn-download-source-button, a.btn-download-package-button")) {
      link.download = link.pathname.split("/").at(-1);
      link.removeAttribute("target");
    }
    const link = document.querySelector("a.btn-download-source-button");
    // Away from the site, a link to another page needs that page's whole address.
    const page = /\]\(([\w./-]+)\.(?:ipynb|md)(#[\w-]*)?\)/g;
    const inFull = (_, name, place = "") => `](<${new URL(`${name}.html${place}`, location)}>)`;
    const save = () => {
      const file = new Blob([window.pageSource.replace(page, inFull)], { type: "application/octet-stream" });
      make("a", { href: URL.createObjectURL(file), download: link.download }).click();
    };
    link?.addEventListener("click", (event) => {
      event.preventDefault();
      document.head.append(make("script", { src: `${link.href}.js`, onload: save }));
    });
  }

  // Paper is white, and cannot be unfolded.
  function printPlainly() {
    const { dataset } = document.documentElement;
    addEventListener("beforeprint", () => {
      const [theme, folded] = [dataset.theme, all("details:is(.solution, .answer):not([open])")];
      const show = (name, open) => {
        dataset.theme = name;
        for (const details of folded) details.open = open;
      };
      show("light", true);
      addEventListener("afterprint", () => show(theme, false), { once: true });
    });
  }

  // To copy, the library moves the focus to a hidden field, which it then removes.
  function keepFocusOnCopy() {
    document.addEventListener("click", (event) => {
      const button = event.target.closest?.("button.copybtn");
      if (button) setTimeout(() => button.focus({ preventScroll: true }));
    });
  }

  function closeDrawers() {
    for (const drawer of all("dialog[id$=sidebar-modal]")) {
      drawer.addEventListener("click", (event) => event.target.closest("a[href]") && drawer.close());
    }
  }

  // A figure opens at a width at which its labels can be read, and scrolls there.
  function enlargeFigures() {
    for (const image of all("article figure img")) {
      const button = make("button", { type: "button", className: "enlarge", title: "Enlarge" });
      image.replaceWith(button);
      button.append(image);
      button.addEventListener("click", () => {
        const view = make("dialog", { className: "enlarged", ariaLabel: "Enlarged figure" });
        view.append(make("button", { textContent: "Close" }), make("img", { src: image.src, alt: image.alt }));
        view.addEventListener("click", () => view.close());
        view.addEventListener("close", () => view.remove());
        document.body.appendChild(view).showModal();
      });
    }
  }

  // A formula that is wider than the page shrinks, as far as it stays legible. Then it scrolls.
  function fitFormulas() {
    const fit = () => {
      const formulas = all("article div.math");
      for (const formula of formulas) formula.style.fontSize = "";
      const shares = formulas.map((formula) => formula.clientWidth / formula.scrollWidth);
      formulas.forEach((formula, i) => {
        if (shares[i] < 1) formula.style.fontSize = `${Math.max(98 * shares[i], 65)}%`;
      });
    };
    fit();
    addEventListener("resize", fit);
    document.addEventListener("toggle", fit, { capture: true });
  }

  // Pictures and formulas move the text as they arrive, so hold a link's target until the reader moves.
  function keepTargetInView() {
    const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
    for (let fold = target; (fold = fold?.parentElement?.closest("details"));) fold.open = true;
    if (!target || performance.getEntriesByType("navigation")[0]?.type !== "navigate") return;
    const { style } = document.documentElement;
    style.scrollBehavior = "auto"; // A smooth scroll would go on to where the target used to be.
    const watcher = new ResizeObserver(() => target.scrollIntoView());
    watcher.observe(document.querySelector("article"));
    const release = () => {
      watcher.disconnect();
      style.scrollBehavior = "";
    };
    for (const type of ["wheel", "pointerdown", "keydown", "hashchange"]) {
      addEventListener(type, release, { once: true, capture: true, passive: true });
    }
  }

  document.addEventListener("DOMContentLoaded", () => {
    const repairs = [
      nameControls, saveDownloads, printPlainly, keepFocusOnCopy, closeDrawers, enlargeFigures, keepTargetInView,
    ];
    for (const repair of repairs) repair();
  });
  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    fitFormulas();
  });
})();
