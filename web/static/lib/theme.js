// Light or dark: the system's choice, until the user makes one.

const KEPT = "passerby theme";

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(KEPT) ?? "";
}

export function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.getItem(KEPT) ?? system) === "dark" ? "light" : "dark";
  if (next === system) localStorage.removeItem(KEPT);
  else localStorage.setItem(KEPT, next);
  applyTheme();
}
