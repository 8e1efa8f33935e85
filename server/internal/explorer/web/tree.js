// An ARIA tree, drawn as flat rows with levels. One row at a time is a tab stop.

import { fill, h } from './dom.js';
import { icon } from './icons.js';
import { kinds, shortName } from './kinds.js';
import { hrefOf } from './route.js';
import { kindIcon } from './widgets.js';

// The row after a branch's children, if it has more to say.
function noteOf(branch) {
  if (branch.pending || !(branch.children || branch.error)) return { note: 'Loading…' };
  if (branch.error) return { note: `${branch.error.message} Try again`, loads: true };
  if (branch.next) return { note: 'Show more', loads: true };
  if (!branch.children.length && !branch.searched) return { note: `No ${branch.kind ? kinds[kinds[branch.kind].holds].noun : 'catalog'}s` };
  return null;
}

function rowsOf(parent, level) {
  const children = parent.children ?? [];
  const rows = children.flatMap((branch, i) => [
    { key: branch.name, branch, parent, level, position: i + 1, size: parent.next ? -1 : children.length },
    ...(branch.open ? rowsOf(branch, level + 1) : []),
  ]);
  const note = noteOf(parent);
  return note ? [...rows, { key: `${parent.name}/`, parent, level, ...note }] : rows;
}

const opens = (row) => Boolean(row.branch && kinds[row.branch.kind].holds);

export function treeView({ toggle, more }) {
  const element = h('div.tree', { role: 'tree', 'aria-label': 'Catalogs, schemas and tables', onkeydown, onfocusin });
  let rows = [];
  const indexOf = (target) => rows.findIndex((row) => row.element === target);

  function item(row, current) {
    const shared = { role: 'treeitem', 'aria-level': row.level, tabindex: -1 };
    if (!row.branch) return h('div.note', { ...shared, class: row.loads && 'action', onclick: () => row.loads && more(row.parent) }, row.note);
    const { branch } = row;
    const twist = (event) => {
      event.preventDefault();
      toggle(branch);
    };
    return h('a', {
      ...shared, href: hrefOf(branch), title: branch.name, 'aria-posinset': row.position, 'aria-setsize': row.size,
      'aria-selected': String(branch.name === current), 'aria-expanded': opens(row) && String(Boolean(branch.open)),
    }, opens(row) ? h('span.twist', { onclick: twist }, icon('chevron')) : h('span.twist'), kindIcon(branch.kind), h('span.label', {}, shortName(branch.name)));
  }

  function draw(root, current) {
    const at = indexOf(document.activeElement);
    const focused = rows[at];
    rows = rowsOf(root, 1);
    for (const row of rows) row.element = item(row, current);
    fill(element, rows.map((row) => row.element));
    // A note's place goes to the first of the rows that it loaded.
    const kept = focused && ((focused.branch && rows.find(({ key }) => key === focused.key)) || rows[at]);
    const stop = kept ?? rows.find(({ key }) => key === current) ?? rows[0];
    if (stop) stop.element.tabIndex = 0;
    if (focused) stop?.element.focus({ preventScroll: true });
  }

  function onfocusin({ target }) {
    for (const row of rows) row.element.tabIndex = row.element === target ? 0 : -1;
  }

  function onkeydown(event) {
    const at = indexOf(event.target);
    if (at < 0 || event.altKey || event.ctrlKey || event.metaKey) return;
    const row = rows[at];
    const go = (to) => to?.element.focus();
    const startsWithKey = ({ branch }) => branch && shortName(branch.name).startsWith(event.key.toLowerCase());
    const action = {
      ArrowDown: () => go(rows[at + 1]),
      ArrowUp: () => go(rows[at - 1]),
      Home: () => go(rows[0]),
      End: () => go(rows.at(-1)),
      ArrowRight: () => opens(row) && (row.branch.open ? go(rows[at + 1]) : toggle(row.branch)),
      ArrowLeft: () => (row.branch?.open ? toggle(row.branch) : go(rows.find(({ branch }) => branch === row.parent))),
      Enter: () => row.element.click(),
      ' ': () => row.element.click(),
    }[event.key] ?? (/^[^/]$/u.test(event.key) && (() => go([...rows.slice(at + 1), ...rows].find(startsWithKey))));
    if (!action) return;
    event.preventDefault();
    action();
  }

  return {
    element,
    draw,
    focusFirst: () => rows[0]?.element.focus(),
    scrollToCurrent: () => element.querySelector('[aria-selected=true]')?.scrollIntoView({ block: 'nearest' }),
  };
}
