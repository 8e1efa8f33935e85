// The theme is the system's until the user picks one.

const key = 'levee.theme';
const root = document.documentElement;

export function restoreTheme() {
  root.dataset.theme = localStorage.getItem(key) ?? '';
}

export function switchTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  root.dataset.theme = dark ? 'light' : 'dark';
  localStorage.setItem(key, root.dataset.theme);
}
