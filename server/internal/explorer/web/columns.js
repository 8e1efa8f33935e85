import * as api from './api.js';
import { openDialog } from './dialog.js';
import { fill, h } from './dom.js';
import { policiesOf, tagBadges } from './policies.js';
import { hrefOf } from './route.js';
import { empty, load } from './states.js';
import { badge, code, counted, field, iconButton, input, row, table, textarea, toast, toolbar } from './widgets.js';

function commentCell(object, column) {
  const text = h('span.prose', {}, column.comment);
  const edit = () => openDialog({
    title: `Comment on ${column.name}`,
    body: field('Comment', textarea('comment', text.textContent)),
    verb: 'Save',
    submit: (form) => api.commentOnColumn(object.name, column.name, form.get('comment')).then(() => form.get('comment')),
    done(comment) {
      fill(text, comment);
      toast('Comment saved');
    },
  });
  // A Delta table keeps these comments in its log, which takes MODIFY to write.
  const editable = object.may.MODIFY || (object.format !== 'delta' && object.may.MANAGE);
  return h('div.editable', {}, text, editable && iconButton('edit', `Edit the comment on ${column.name}`, edit));
}

function columnRow(object, column) {
  const name = column.name.toLowerCase();
  return row(
    h('a.strong', { href: hrefOf(object, { tab: 'lineage', column: column.name }), title: 'Show its lineage' }, column.name),
    h('div.tags', {}, code(column.type), column.notNull && badge('Not null'), column.partition && badge('Partition'),
      policiesOf(object).some((policy) => policy.column === name || policy.column === '*') && badge('Masked', 'caution'),
      Object.hasOwn(object.columnTags ?? {}, name) && tagBadges(object.columnTags[name])),
    commentCell(object, column));
}

export const columnsTab = (object) => load(async () => {
  const { items } = await api.columns(object.name);
  if (!items.length) return empty('table', 'No columns', 'None have been defined yet.');
  const rows = items.map((column) => columnRow(object, column));
  const count = h('span', { role: 'status' }, counted(items.length, 'column'));
  function oninput({ target }) {
    items.forEach(({ name }, i) => (rows[i].hidden = !name.toLowerCase().includes(target.value.trim().toLowerCase())));
    fill(count, counted(rows.filter(({ hidden }) => !hidden).length, 'column'));
  }
  return [
    toolbar(count, input('filter', { type: 'search', placeholder: 'Filter columns', 'aria-label': 'Filter columns', oninput })),
    table('Columns', ['Name', 'Type', 'Comment'], rows),
  ];
});
