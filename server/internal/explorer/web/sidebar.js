// What the tree holds: the catalogs, loaded as they are opened, or a search's matches.

import * as api from './api.js';
import { h } from './dom.js';
import { icon } from './icons.js';
import { ancestors, kinds } from './kinds.js';
import { treeView } from './tree.js';
import { counted, input } from './widgets.js';

const typingPause = 200;

// A branch is {kind, name, open, children, next, error}; children is unset until loaded.
const newRoot = () => ({ name: '', open: true });

export function sidebar() {
  let catalogs = newRoot();
  let matches, searching, timer;
  let current = '';
  const tree = treeView({ toggle, more: (branch) => grow(branch) });
  const status = h('p.tree-status', { role: 'status' });
  const box = input('search', { type: 'search', placeholder: 'Search', 'aria-label': 'Search catalogs, schemas and tables', maxlength: 250, oninput, onkeydown });
  const draw = () => tree.draw(matches ?? catalogs, current);

  // Loads a branch's next page. Callers that ask at once share the call.
  function grow(branch) {
    branch.pending ??= api.list(branch.kind ? kinds[branch.kind].holds : 'CATALOG', branch.name, branch.next)
      .then(({ items, next }) => ({ children: [...(branch.children ?? []), ...items], next, error: null }), (error) => ({ error }))
      .then((state) => {
        Object.assign(branch, state, { pending: null });
        draw();
      });
    draw();
    return branch.pending;
  }

  function toggle(branch) {
    branch.open = !branch.open;
    if (branch.open && !branch.children) grow(branch);
    else draw();
  }

  // Opens the way to a name, and the name itself.
  async function reveal(name) {
    current = name;
    let branch = catalogs;
    for (const wanted of [...ancestors({ name }).map((ancestor) => ancestor.name), name, null]) {
      if (!branch || (branch.kind && !kinds[branch.kind].holds)) break;
      branch.open = true;
      const find = () => branch.children?.find((child) => child.name === wanted);
      if (!branch.children) await grow(branch);
      while (wanted && !find() && branch.next && !branch.error && current === name) await grow(branch);
      branch = find();
    }
    draw();
    if (current === name) tree.scrollToCurrent();
  }

  // Gives a new branch as much as the old one had loaded and open.
  async function reopen(branch, old) {
    branch.open = true;
    do await grow(branch);
    while (branch.next && !branch.error && branch.children.length < old.children?.length);
    const wasOpen = new Map(old.children?.filter((child) => child.open).map((child) => [child.name, child]));
    branch.children?.filter(({ name }) => wasOpen.has(name)).forEach((child) => reopen(child, wasOpen.get(child.name)));
  }

  function refresh() {
    const old = catalogs;
    catalogs = newRoot();
    reopen(catalogs, old);
    if (matches) search();
  }

  async function search() {
    searching?.abort();
    const { signal } = (searching = new AbortController());
    const text = box.value.trim();
    status.textContent = text && 'Searching…';
    try {
      const found = text && (await api.search(text, signal));
      matches = found ? treeOf(found.items) : null;
      if (found) status.textContent = summary(found);
      draw();
    } catch (error) {
      if (!signal.aborted) status.textContent = error.message;
    }
  }

  function oninput() {
    clearTimeout(timer);
    timer = setTimeout(search, box.value ? typingPause : 0);
  }

  function onkeydown(event) {
    if (event.key !== 'ArrowDown' && event.key !== 'Enter') return;
    event.preventDefault();
    tree.focusFirst();
  }

  const element = h('aside.side', { 'aria-label': 'Catalogs' },
    h('div.search', { role: 'search' }, icon('search'), box, h('kbd', { 'aria-hidden': 'true' }, '/')), status, tree.element);
  return { element, reveal, refresh, focusSearch: () => box.select() };
}

function summary({ items, truncated }) {
  if (!items.length) return 'Nothing that you may see has this name.';
  return truncated ? `The first ${items.length} results. Type more to narrow them.` : counted(items.length, 'result');
}

// Puts matches, which come in the tree's order, under their parents.
function treeOf(matches) {
  const root = { ...newRoot(), children: [], searched: true };
  for (const match of matches) {
    let branch = root;
    for (const object of [...ancestors(match), match]) {
      Object.assign(branch, { open: true, children: branch.children ?? [] });
      if (branch.children.at(-1)?.name !== object.name) branch.children.push({ ...object });
      branch = branch.children.at(-1);
    }
  }
  return root;
}
