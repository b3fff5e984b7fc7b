// Follows Airflow's theme: the page around the frame, or else the choice that Airflow stored. Loaded before the first paint.
{
  const system = matchMedia("(prefers-color-scheme: dark)");
  const around = window.frameElement?.ownerDocument.documentElement;
  const follow = () => {
    const chosen = ["light", "dark"].find((name) => around?.classList.contains(name) || (!around && localStorage.theme === name));
    const theme = chosen ?? (system.matches ? "dark" : "light");
    document.documentElement.dataset.theme = theme;
    document.documentElement.classList.toggle("dark-mode", theme === "dark"); // For Swagger UI, on the API's page.
  };
  follow();
  system.addEventListener("change", follow);
  addEventListener("storage", follow);
  if (around) new MutationObserver(follow).observe(around, { attributeFilter: ["class"] });
}
