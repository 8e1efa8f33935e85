// The rows of a statement. Each value is shown as the server spelled it.

import * as api from './api.js';
import { h } from './dom.js';
import { policiesOf } from './policies.js';
import { empty, load } from './states.js';
import { counted, table, toolbar } from './widgets.js';

const numeric = new Set(['BYTE', 'SHORT', 'INT', 'LONG', 'FLOAT', 'DOUBLE', 'DECIMAL']);

export function grid({ manifest, result }) {
  const { columns } = manifest.schema;
  const side = (i) => numeric.has(columns[i].type_name) && 'number';
  const headings = columns.map((column, i) => h('div', { class: side(i) }, column.name, h('small', {}, column.type_text)));
  const cell = (value, i) => h('td', { class: side(i) }, value === null ? h('span.null', {}, 'null') : h('div', {}, value));
  const frame = table('Rows', headings, result.data_array.map((values) => h('tr', {}, values.map(cell))));
  frame.classList.add('grid');
  return frame;
}

export const notices = (reply) => reply.notices.map((text) => h('p.notice', {}, text));

export const needsSelect = (what) => empty('lock', 'No access', `Seeing ${what} takes SELECT. The tab Permissions can explain what you lack.`);

export function sampleTab(object) {
  if (!object.may.SELECT) return needsSelect('its rows');
  return load(async () => {
    const reply = await api.run({ statement: object.sampleSql, row_limit: 1000 });
    const count = reply.result.row_count;
    if (!count && !reply.manifest.truncated) return empty('table', 'No rows', 'It is empty, or has no rows that you may see.');
    const guarded = policiesOf(object).length > 0;
    return [toolbar(`A sample of ${counted(count, 'row')}${guarded ? ', with the table’s filter and masks applied' : ''}`), notices(reply), grid(reply)];
  });
}
