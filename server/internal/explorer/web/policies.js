// The tags of an object, and the row filters and masks of a table.

import { badge, code, facts, muted, objectLink, section } from './widgets.js';

export const tagBadges = (tags = []) => tags.map(({ key, value }) => badge(value ? `${key}: ${value}` : key));

// A table's own policies, and those that its tags call for. A row filter has no column.
export const policiesOf = ({ rowFilter, masks = {}, applied = [] }) =>
  [...(rowFilter ? [rowFilter] : []), ...Object.entries(masks).map(([column, mask]) => ({ ...mask, column })), ...applied];

function describe({ column, function: called, columns = [], name, on }) {
  const call = called ? code(`${called}(${[...(column ? [column] : []), ...columns].join(', ')})`) : muted('A function that you may not see, or that was dropped');
  return [column ? `Mask on ${column}` : 'Row filter', [call, name && [muted(` by the policy ${name} on `), objectLink(on)]]];
}

export const policySection = (policies = []) => policies.length > 0 && section('Policies', facts(policies.map(describe)));
