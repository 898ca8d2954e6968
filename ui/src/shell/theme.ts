import { cell } from "../kit/cell";

export type Theme = "system" | "light" | "dark";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
export const theme = cell((localStorage.getItem("theme") ?? "system") as Theme);

export const isDark = () => (theme.get() === "system" ? systemIsDark.matches : theme.get() === "dark");

function apply() {
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
}

export function setTheme(next: Theme) {
  localStorage.setItem("theme", next);
  theme.set(next);
  apply();
}

export function followTheme() {
  systemIsDark.addEventListener("change", apply);
  apply();
}
