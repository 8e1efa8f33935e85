// The dialogs that make an object.

import { nameField } from './actions.js';
import * as api from './api.js';
import { openDialog } from './dialog.js';
import { fill, h, newId } from './dom.js';
import { kinds } from './kinds.js';
import { hrefOf, namesChanged } from './route.js';
import { button, field, iconButton, input, textarea, toast } from './widgets.js';

// make({name, comment}, form) creates the object, whose page then opens.
function creation(kind, parent, fields, make) {
  openDialog({
    title: `Create ${kinds[kind].noun}${parent ? ` in ${parent}` : ''}`,
    body: [nameField(), fields, field('Comment', textarea('comment'))],
    verb: 'Create',
    async submit(form) {
      const name = form.get('name').toLowerCase();
      await make({ name, comment: form.get('comment') }, form);
      return parent ? `${parent}.${name}` : name;
    },
    done(name) {
      toast(`Created ${name}`);
      namesChanged();
      location.assign(hrefOf({ kind, name }));
    },
  });
}

const storageField = () => field('Managed storage', input('storage'), 'Optional. A path in an external location, for its managed tables.');
const storageOf = (form) => form.get('storage').trim() || undefined;

export const createCatalog = () =>
  creation('CATALOG', '', storageField(), (basics, form) => api.create('CATALOG', { ...basics, storage_root: storageOf(form) }));

export const createSchema = (catalog) =>
  creation('SCHEMA', catalog.name, storageField(), (basics, form) => api.create('SCHEMA', { ...basics, catalog_name: catalog.name, storage_root: storageOf(form) }));

const suggestions = (list, values) => fill(list, values.map((value) => h('option', { value })));

export function createLocation() {
  const credentials = h('datalist', { id: newId() });
  api.list('STORAGE CREDENTIAL').then(({ items }) => suggestions(credentials, items.map(({ name }) => name)), () => {});
  const fields = [
    field('URL', input('url', { required: true, placeholder: 's3://bucket/folder' })),
    field('Credential', input('credential', { required: true, list: credentials.id })), credentials,
  ];
  creation('EXTERNAL LOCATION', '', fields, (basics, form) =>
    api.create('EXTERNAL LOCATION', { ...basics, url: form.get('url').trim(), credential_name: form.get('credential').trim() }));
}

const commonTypes = ['string', 'bigint', 'int', 'double', 'decimal(18,2)', 'boolean', 'date', 'timestamp', 'binary', 'array<string>', 'map<string,string>'];

function columnEditor() {
  const types = suggestions(h('datalist', { id: newId() }), commonTypes);
  const rows = h('div');
  const adder = button('Add column', () => add().querySelector('input').focus(), { symbol: 'plus' });
  function add() {
    const row = h('div.column-row', {},
      input('column', { required: true, 'aria-label': 'Column name', placeholder: 'Name' }),
      input('type', { required: true, 'aria-label': 'Column type', placeholder: 'Type', list: types.id }),
      iconButton('cross', 'Remove this column', () => {
        row.remove();
        adder.focus();
      }));
    return rows.appendChild(row);
  }
  add();
  return h('fieldset', {}, h('legend', {}, 'Columns'), rows, adder, types);
}

export const createTable = (schema) =>
  creation('TABLE', schema.name, columnEditor(), ({ name, comment }, form) => {
    const types = form.getAll('type');
    const columns = form.getAll('column').map((column, i) => ({ name: column.trim(), type: types[i] }));
    return api.createTable({ name: `${schema.name}.${name}`, comment, columns });
  });
