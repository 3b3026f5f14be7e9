// A page of a course. It holds all its views, and shows the one that the address's fragment names.
(() => {
  const views = JSON.parse(document.getElementById("views").textContent);
  const main = document.querySelector("main");
  const plain = (text) => text.normalize("NFKC").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

  function search(text) {
    const wanted = plain(text);
    const entries = [...main.querySelectorAll(".be-entry")];
    const names = (entry) => JSON.parse(entry.dataset.names).map(plain);
    const found = entries.filter((entry) => wanted && names(entry).some((name) => name.includes(wanted)));
    for (const entry of entries) {
      entry.classList.toggle("be-found", found.includes(entry));
      entry.classList.toggle("be-opened", found.includes(entry) && names(entry).includes(wanted));
      // The entry of that very name comes first.
      entry.closest(".be-stack").style.order = entry.matches(".be-opened") ? -1 : "";
    }
    for (const grid of main.querySelectorAll(".be-grid")) grid.style.order = wanted && !grid.querySelector(".be-opened") ? 1 : "";
    main.classList.toggle("be-searching", found.length > 0);
    main.querySelector(".be-matches").textContent = wanted && !found.length ? `Nothing goes by “${text}”. Here is everything.` : "";
  }

  async function show() {
    const query = location.hash.slice(1);
    for (const part of [...main.children]) Breakeven.remove(part);
    main.replaceChildren();
    main.className = "";
    const parts = (Object.hasOwn(views, query) ? views[query] : views[""]).map((data) =>
      Breakeven.show(main.appendChild(document.createElement("div")), data),
    );
    await Promise.all(parts);
    document.getElementById("waiting")?.remove();
    const key = new URLSearchParams(query).get("metric");
    const entry = [...main.querySelectorAll(".be-entry")].find((each) => each.dataset.entry === key);
    entry?.classList.add("be-opened");
    if (entry) entry.scrollIntoView({ block: "center" });
    else scrollTo(0, 0);
  }

  main.addEventListener("input", ({ target }) => target.matches(".be-search") && search(target.value));
  addEventListener("hashchange", show);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => Breakeven.recolour());
  show();
})();
