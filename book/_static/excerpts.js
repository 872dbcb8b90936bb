// Gives each search result an excerpt, points it at that passage, and puts the best first.
// Sphinx would fetch the pages, which a browser forbids from disk, so
// tools/search_extension.py lists their text in window.passages.
"use strict";

document.addEventListener("DOMContentLoaded", () => {
  const LENGTH = 240;
  const query = (new URLSearchParams(location.search).get("q") ?? "").toLowerCase();
  const stemmer = new window.Stemmer();
  // A stem such as "densiti" is cut back to the part that the word really starts with.
  const stems = window.splitQuery(query).filter((word) => !window.stopwords.includes(word)).map((word) => {
    let stem = stemmer.stemWord(word);
    while (!word.startsWith(stem)) stem = stem.slice(0, -1);
    return stem;
  });
  const anyStem = new RegExp(`((?:${stems.join("|")})[a-z]*)`, "i");

  // The whole phrase counts most, then the number of its words. A heading that has them all
  // beats any other passage, and prose wins a tie with code.
  function merit({ text, kind }) {
    const lower = text.toLowerCase();
    const found = stems.filter((stem) => lower.includes(stem)).length;
    const bonus = found < stems.length ? 0 : { title: 3, term: 2 }[kind] ?? 0;
    return found && found + bonus + lower.includes(query) + (kind === "literal_block" ? 0 : 0.5);
  }

  function excerpt(text) {
    const from = text.lastIndexOf(" ", text.search(anyStem) - LENGTH / 3) + 1;
    const cut = (from ? "… " : "") + text.slice(from, from + LENGTH) + (from + LENGTH < text.length ? "…" : "");
    const marked = (textContent) => Object.assign(document.createElement("mark"), { textContent });
    const paragraph = Object.assign(document.createElement("p"), { className: "context" });
    paragraph.append(...cut.split(anyStem).map((part, i) => (i % 2 ? marked(part) : part)));
    return paragraph;
  }

  function describe(link) {
    const passages = window.passages[link.getAttribute("href").split(".html")[0]] ?? [];
    const best = link.hash
      ? passages.find(({ id }) => `#${id}` === link.hash)
      : passages.reduce((a, b) => (merit(b) > merit(a) ? b : a), passages[0]);
    if (!best) return 0;
    link.hash = best.id;
    // A heading or a glossary's term is shown with the passage under it, and the reverse.
    const place = passages.indexOf(best);
    const [before, after] = [passages[place - 1], passages[place + 1]];
    const isHead = after && ["title", "term"].includes(best.kind);
    const head = isHead ? best : before?.kind === "term" && before;
    const paragraph = excerpt((isHead ? after : best).text);
    if (head) paragraph.prepend(Object.assign(document.createElement("b"), { textContent: `${head.text}: ` }));
    link.parentElement.append(paragraph);
    return merit(best);
  }

  const [merits, listed] = [new Map(), new Set()];
  new MutationObserver((changes) => {
    for (const item of changes.flatMap((change) => [...change.addedNodes])) {
      if (!item.matches?.("li") || merits.has(item)) continue;
      const link = item.querySelector("a");
      merits.set(item, describe(link));
      if (listed.has(link.href)) {
        item.remove();
        continue;
      }
      listed.add(link.href);
      [...item.parentElement.children].find((other) => merits.get(other) < merits.get(item))?.before(item);
    }
  }).observe(document.querySelector("#search-results"), { childList: true, subtree: true });
});
