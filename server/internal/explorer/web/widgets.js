// Small parts that many pages share.

import { h, newId } from './dom.js';
import { icon } from './icons.js';
import { kinds } from './kinds.js';
import { hrefOf } from './route.js';

export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const counted = (n, noun) => `${n.toLocaleString('en')} ${noun}${n === 1 ? '' : 's'}`;

export const button = (label, onclick, { symbol, tone, ...attributes } = {}) =>
  h('button.button', { type: 'button', class: tone, onclick, ...attributes }, symbol && icon(symbol), label);

export const iconButton = (symbol, label, onclick) =>
  h('button.icon-button', { type: 'button', 'aria-label': label, title: label, onclick }, icon(symbol));

export const badge = (text, tone) => h('span.badge', { class: tone }, text);
export const muted = (text) => h('span.muted', {}, text);
export const code = (text) => h('code', {}, text);
export const kindIcon = (kind) => icon(kinds[kind].slug);
export const objectLink = (object, text = object.name || 'the metastore', parameters = {}) =>
  h('a.with-icon', { href: hrefOf(object, parameters) }, kindIcon(object.kind), h('span', {}, text));
export const principal = (name) => name && h('span.with-icon', {}, icon('user'), h('span', {}, name));

const timeFormat = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
export const time = (iso) => h('time', { datetime: iso, title: iso }, timeFormat.format(new Date(iso)));

export function field(label, control, hint) {
  const hintId = hint && newId();
  control.id ||= newId();
  if (hint) control.setAttribute('aria-describedby', hintId);
  return h('div.field', {}, h('label', { for: control.id }, label), control, hint && h('small', { id: hintId }, hint));
}

export const input = (name, attributes) => h('input', { name, autocomplete: 'off', spellcheck: 'false', autocapitalize: 'off', ...attributes });
export const textarea = (name, text) => h('textarea', { name, rows: 3 }, text);
export const select = (name, values) => h('select', { name, required: true }, values.map((value) => h('option', { value }, value)));
export const checkbox = (name, label, value) => h('label.checkbox', {}, h('input', { type: 'checkbox', name, value }), label);

export const row = (...cells) => h('tr', {}, cells.map((cell) => h('td', {}, cell)));

// The frame takes focus so that the arrow keys can scroll it.
export const table = (label, headings, rows) =>
  h('div.frame', { role: 'region', 'aria-label': label, tabindex: 0 },
    h('table', {}, h('thead', {}, h('tr', {}, headings.map((heading) => h('th', { scope: 'col' }, heading)))), h('tbody', {}, rows)));

// Pairs without a value are left out.
export const facts = (pairs) =>
  h('dl.facts', {}, pairs.filter(([, value]) => value).map(([term, value]) => h('div', {}, h('dt', {}, term), h('dd', {}, value))));

export const toolbar = (text, ...controls) => h('div.toolbar', {}, h('div.muted', {}, text), controls);
export const section = (title, ...content) => h('section', {}, h('h2', {}, title), content);

export function toast(text) {
  const note = h('div.toast', { onanimationend: () => note.remove() }, icon('check'), h('span', {}, text));
  document.querySelector('.toasts')?.replaceChildren(note);
}
