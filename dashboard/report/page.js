(() => {
  const { page, deferred } = JSON.parse(document.getElementById("report").textContent);
  Breakeven.setDeferred(deferred);
  Breakeven.show(document.querySelector("main"), page).then(() => {
    if (document.querySelector("main > :not(#static)").children.length) document.getElementById("static").remove();
  });

  // plotly uses fixed sizes and colours, so redraw the plots before and after printing.
  const printing = (on) => () => {
    document.documentElement.classList.toggle("be-paper", on);
    Breakeven.recolour();
  };
  addEventListener("beforeprint", printing(true));
  addEventListener("afterprint", printing(false));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => Breakeven.recolour());
})();
