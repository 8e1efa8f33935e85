// Lists of objects: what a catalog or schema holds, the locations and the credentials.

import * as api from './api.js';
import { createCatalog, createLocation, createSchema, createTable } from './create.js';
import { h } from './dom.js';
import { kinds, metastore, shortName } from './kinds.js';
import { empty, load, pagedTable } from './states.js';
import { badge, button, code, kindIcon, muted, objectLink, principal, row, time, toolbar } from './widgets.js';

const readOnly = (object) => object.readOnly && [' ', badge('Read-only', 'caution')];

// The columns that a kind has beside those of all.
const extraColumns = {
  TABLE: { Type: (o) => (o.kind === 'VIEW' ? 'View' : `${o.managed ? 'Managed' : 'External'} · ${o.format}`) },
  'EXTERNAL LOCATION': { URL: (o) => [code(o.location), readOnly(o)], Credential: (o) => o.credentialName },
  'STORAGE CREDENTIAL': { Type: (o) => [o.credentialType, readOnly(o)] },
};

function objects(kind, parent) {
  const { noun, slug } = kinds[kind];
  const columns = {
    Name: (o) => objectLink(o, shortName(o.name)),
    ...extraColumns[kind],
    Comment: (o) => h('span.prose.brief', {}, o.comment),
    Owner: (o) => principal(o.owner),
    Updated: (o) => time(o.updatedAt),
  };
  return pagedTable({
    label: `${noun}s`,
    headings: Object.keys(columns),
    fetchPage: (next) => api.list(kind, parent, next),
    rowOf: (o) => row(...Object.values(columns).map((cell) => cell(o))),
    ifNone: empty(slug, `No ${noun}s`, 'There are none here, or none that you may see.'),
  });
}

const createButton = (kind, onclick) => button(`Create ${kinds[kind].noun}`, onclick, { symbol: 'plus', tone: 'primary' });

export function contentsTab(parent) {
  const kind = kinds[parent.kind].holds ?? 'CATALOG';
  const create = { CATALOG: createCatalog, SCHEMA: createSchema, TABLE: createTable }[kind];
  return [parent.may[`CREATE ${kind}`] && toolbar('', createButton(kind, () => create(parent))), load(() => objects(kind, parent.name))];
}

const heading = (kind, title, text, action) =>
  h('header.heading', {}, h('div.title', {}, kindIcon(kind), h('h1', {}, title), h('div.actions', {}, action)), h('p.comment', {}, muted(text)));

export function locationsPage() {
  const kind = 'EXTERNAL LOCATION';
  return load(async () => {
    const [{ may }, list] = await Promise.all([api.describe(metastore), objects(kind)]);
    const action = may[`CREATE ${kind}`] && createButton(kind, createLocation);
    return [heading(kind, 'External locations', 'A location is a path in storage, and the credential that reaches it.', action), list];
  });
}

export function credentialsPage() {
  const kind = 'STORAGE CREDENTIAL';
  const text = ['A credential names a role or an identity, never a secret. It lends the server’s own access, so it is made on the server, with ', code('levee sql'), '.'];
  return [heading(kind, 'Storage credentials', text), load(() => objects(kind))];
}
