(() => {
  const { page, late } = JSON.parse(document.getElementById("report").textContent);
  Breakeven.setLate(late);
  Breakeven.show(document.querySelector("main"), page).then(() => {
    if (document.querySelector("main > :not(#still)").children.length) document.getElementById("still").remove();
  });

  // plotly draws in fixed pixels and colours, so the plots are drawn again for the paper, and then for the screen.
  const printing = (on) => () => {
    document.documentElement.classList.toggle("be-paper", on);
    Breakeven.recolour();
  };
  addEventListener("beforeprint", printing(true));
  addEventListener("afterprint", printing(false));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => Breakeven.recolour());
})();
