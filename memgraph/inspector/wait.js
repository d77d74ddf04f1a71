// A chat model can take many seconds, so the form says that it is waiting.
for (const form of document.querySelectorAll("form[data-wait]")) {
  const button = form.querySelector("button");
  const label = button.textContent;
  form.addEventListener("submit", () => {
    button.textContent = form.dataset.wait;
    button.setAttribute("aria-busy", "true");
  });
  addEventListener("pageshow", () => {
    button.textContent = label;
    button.removeAttribute("aria-busy");
  });
}
