// The kinds of objects, by the server's name for them. The slug is in links and
// names the icon; collection and securable are Unity Catalog's words.
export const kinds = {
  METASTORE: { slug: 'metastore', noun: 'metastore', securable: 'metastore' },
  CATALOG: { slug: 'catalog', noun: 'catalog', securable: 'catalog', collection: 'catalogs', holds: 'SCHEMA' },
  SCHEMA: { slug: 'schema', noun: 'schema', securable: 'schema', collection: 'schemas', holds: 'TABLE' },
  TABLE: { slug: 'table', noun: 'table', securable: 'table', collection: 'tables' },
  VIEW: { slug: 'view', noun: 'view', securable: 'table', collection: 'tables' },
  'STORAGE CREDENTIAL': { slug: 'credential', noun: 'credential', securable: 'credential', collection: 'credentials' },
  'EXTERNAL LOCATION': { slug: 'location', noun: 'location', securable: 'external_location', collection: 'external-locations' },
};

export const metastore = { kind: 'METASTORE', name: '' };

// No part of a name holds a dot.
export const shortName = (name) => name.slice(name.lastIndexOf('.') + 1);
export const parentName = (name) => name.slice(0, Math.max(0, name.lastIndexOf('.')));

export function ancestors({ name }) {
  const parts = name.split('.');
  return ['CATALOG', 'SCHEMA'].slice(0, parts.length - 1).map((kind, i) => ({ kind, name: parts.slice(0, i + 1).join('.') }));
}
