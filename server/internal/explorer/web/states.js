// What stands in for content: while it loads, if there is none, and if it fails.

import { fill, h } from './dom.js';
import { icon } from './icons.js';
import { button, table } from './widgets.js';

export const loading = (text = 'Loading…') => h('div.loading', { role: 'status' }, h('span.spinner'), text);

export const empty = (symbol, title, text, action) => h('div.empty', {}, icon(symbol), h('strong', {}, title), text && h('p', {}, text), action);

export const problem = (error, ...more) => h('div.problem', { role: 'alert' }, icon('alert'), h('div', {}, h('p', {}, error.message), more));

function failure(error, retry) {
  if (error.status === 403) return empty('lock', 'No access', error.message);
  if (error.status === 404) return empty('search', 'Not found', error.message);
  return problem(error, button('Try again', retry));
}

// Gives a box at once, and fills it with what produce(reload) resolves to. A late
// reply for a page that was left lands in a box that nobody sees.
export function load(produce) {
  const box = h('div.loaded', { tabindex: -1 }, loading());
  let latest;
  async function reload() {
    const turn = (latest = Symbol());
    box.setAttribute('aria-busy', 'true');
    const content = await produce(reload).catch((error) => failure(error, reload));
    if (turn !== latest) return;
    const hadFocus = box.contains(document.activeElement);
    fill(box, content).removeAttribute('aria-busy');
    if (hadFocus) box.focus({ preventScroll: true });
  }
  reload();
  return box;
}

// A table that grows by a page at a time. fetchPage(token) gives {items, next}.
export async function pagedTable({ label, headings, fetchPage, rowOf, ifNone }) {
  const first = await fetchPage();
  if (!first.items.length) return ifNone;
  const frame = table(label, headings, first.items.map(rowOf));
  const footer = h('div.more');
  const offer = (next) => fill(footer, next && button('Show more', () => grow(next)));
  async function grow(token) {
    frame.focus({ preventScroll: true });
    fill(footer, loading());
    try {
      const { items, next } = await fetchPage(token);
      frame.querySelector('tbody').append(...items.map(rowOf));
      offer(next);
    } catch (error) {
      offer(token).prepend(problem(error));
    }
  }
  return [frame, offer(first.next)];
}
