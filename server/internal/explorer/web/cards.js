// The boxes of the lineage graph. Their heights are fixed here and in lineage.css,
// so that edges can meet a column's row without measuring.

import { h } from './dom.js';
import { icon } from './icons.js';
import { parentName, shortName } from './kinds.js';
import { hrefOf } from './route.js';
import { counted } from './widgets.js';

const headHeight = 52;
const rowHeight = 26;
const rootColumns = 10;

export const hasPage = ({ kind, dropped }) => (kind === 'TABLE' || kind === 'VIEW') && !dropped;
export const endIcon = ({ kind }) => icon({ TABLE: 'table', VIEW: 'view', PATH: 'location', HIDDEN: 'hidden' }[kind]);

function labels({ kind, name, dropped, count }, ofColumn) {
  if (kind === 'HIDDEN') return ['No access', ofColumn ? counted(count, 'hidden column') : `${count} hidden`];
  if (kind !== 'PATH') return [`${parentName(name)}${dropped ? ' · dropped' : ''}`, shortName(name)];
  const cut = name.lastIndexOf('/') + 1;
  return [name.slice(0, cut), name.slice(cut)];
}

// Gives {element, height, portOf}; portOf(node) is where its edges meet the box.
// The root also offers its first columns, whether or not they are in the graph.
export function cardBox(graph, card, columns) {
  const isRoot = card === graph.root.card;
  const traced = card.nodes.map(({ column }) => column).filter(Boolean);
  const rows = [...new Set([...(isRoot ? columns.slice(0, rootColumns) : []), ...traced])];
  const link = (column, attributes, ...content) =>
    h(hasPage(card) ? 'a' : 'div', { href: hasPage(card) && hrefOf(card, { tab: 'lineage', column }), ...attributes }, content);
  const [above, title] = labels(card, graph.root.column);
  const element = h('div.card', { class: [card.kind.toLowerCase(), isRoot && 'root', card.dropped && 'dropped'].filter(Boolean).join(' '), role: 'listitem' },
    link('', { class: 'head', title: card.name }, endIcon(card), h('div', {}, h('small', {}, above), h('strong', {}, title))),
    rows.map((column) => link(column, {
      class: traced.includes(column) ? 'column traced' : 'column', title: column, 'aria-current': isRoot && column === graph.root.column && 'true',
    }, column)));
  const portOf = ({ column }) => (column ? headHeight + (rows.indexOf(column) + 0.5) * rowHeight : headHeight / 2);
  return { card, element, portOf, height: headHeight + rows.length * rowHeight };
}
