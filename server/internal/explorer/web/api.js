// Every call to the server. Paths are relative, so it may be mounted under a prefix.

import { kinds } from './kinds.js';
import { endSession, session } from './session.js';

const explorer = 'api/explorer';
const unity = 'api/2.1/unity-catalog';

// A failure is an Error with the reply's status, and for SQL its line and column.
async function call(method, path, { query = {}, body, signal, token = session.token } = {}) {
  const parameters = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  let response;
  try {
    response = await fetch(`${path}?${parameters}`, {
      method,
      signal,
      headers: { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json' },
      body: JSON.stringify(body),
    });
  } catch (error) {
    throw signal?.aborted ? error : new Error('The server cannot be reached.');
  }
  if (response.ok) return response.json();

  if (response.status === 401 && token && token === session.token) endSession('Your token has expired or been revoked. Sign in again.');
  const { message, line, column } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(message ?? `The server replied with status ${response.status}.`), { status: response.status, line, column });
}

const get = (route, query, options) => call('GET', `${explorer}/${route}`, { query, ...options });

export const whoIs = (token) => get('me', {}, { token });
export const principals = () => get('principals');
export const list = (kind, parent, next) => get('list', { kind, parent, page_token: next, max_results: 100 });
export const search = (q, signal) => get('search', { q }, { signal });
export const describe = ({ kind, name }) => get('object', { kind, name });
export const columns = (name) => get('columns', { name });
export const detail = (name) => get('detail', { name });
export const history = (name, next) => get('history', { name, page_token: next });
export const lineage = (name, column) => get('lineage', { name, column });
export const grants = ({ kind, name }) => get('grants', { kind, name });
export const explain = ({ kind, name }, principal, privilege) => get('explain', { kind, name, principal, privilege });

export const alter = ({ kind, name }, field, value) => call('PATCH', `${explorer}/object`, { query: { kind, name }, body: { field, value } });
export const commentOnColumn = (name, column, comment) => call('PATCH', `${explorer}/columns`, { query: { name }, body: { name: column, comment } });
export const createTable = (body) => call('POST', `${explorer}/tables`, { body });

export const create = (kind, body) => call('POST', `${unity}/${kinds[kind].collection}`, { body });
export const drop = ({ kind, name }, force) => call('DELETE', `${unity}/${kinds[kind].collection}/${encodeURIComponent(name)}`, { query: { force } });

// A change is {principal, add, remove}. The metastore is named by its id.
export const changeGrants = ({ kind, name, id }, change) =>
  call('PATCH', `${unity}/permissions/${kinds[kind].securable}/${encodeURIComponent(kind === 'METASTORE' ? id : name)}`, { body: { changes: [change] } });

// Its values come as strings, so no number is rounded.
export const run = (body, signal) => call('POST', 'api/2.0/sql/statements', { body, signal });
