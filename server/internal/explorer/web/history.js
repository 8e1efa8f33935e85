import * as api from './api.js';
import { h } from './dom.js';
import { needsSelect } from './rows.js';
import { empty, load, pagedTable } from './states.js';
import { badge, code, facts, principal, row, time } from './widgets.js';

function more({ parameters, metrics, engine }) {
  const pairs = Object.entries({ ...parameters, ...metrics, engine }).filter(([, value]) => value);
  const rows = metrics?.numOutputRows;
  return pairs.length > 0 &&
    h('details', {}, h('summary', {}, rows ? `Rows written: ${rows}` : 'Details'), facts(pairs.map(([key, value]) => [key, code(value)])));
}

export const historyTab = (object) => !object.may.SELECT ? needsSelect('its history') : load(() => pagedTable({
  label: 'History',
  headings: ['Version', 'Time', 'Operation', 'By', 'Details'],
  fetchPage: (next) => api.history(object.name, next),
  rowOf: (commit) => row(h('strong', {}, commit.version), time(commit.time), commit.operation && badge(commit.operation, 'accent'), principal(commit.user), more(commit)),
  ifNone: empty('table', 'No history', 'Its log keeps no commits.'),
}));
