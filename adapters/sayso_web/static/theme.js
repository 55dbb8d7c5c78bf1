// Light or dark: the system's, unless the reader has chosen the other.

const KEY = "sayso-theme";
const root = document.documentElement;

root.style.colorScheme = localStorage.getItem(KEY) ?? "";

export function toggleTheme() {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  root.style.colorScheme = root.style.colorScheme === other ? "" : other;
  localStorage.setItem(KEY, root.style.colorScheme);
}
