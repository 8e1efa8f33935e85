// The tab Lineage: the graph, and under it the root's own links with their runs.

import * as api from './api.js';
import { canvas } from './canvas.js';
import { endIcon, hasPage } from './cards.js';
import { openDialog } from './dialog.js';
import { h } from './dom.js';
import { directions, Graph } from './graph.js';
import { hrefOf } from './route.js';
import { load } from './states.js';
import { button, capitalized, counted, field, muted, objectLink, principal, row, section, table, time, toolbar } from './widgets.js';

// How far the graph goes at first. A column's is narrower, so it can go further.
const tableSteps = 2;
const columnSteps = 4;

function farEnd(link, direction) {
  if (!link.kind) return muted(direction === 'upstream' ? 'Rows from no table' : 'Read by queries and jobs');
  const text = link.kind === 'HIDDEN' ? 'Hidden' : [link.name, link.column && [' · ', link.column], link.dropped && ' (dropped)'];
  return hasPage(link) ? objectLink(link, text, { tab: 'lineage', column: link.column }) : h('span.with-icon', {}, endIcon(link), h('span', {}, text));
}

function showRuns(runs) {
  openDialog({
    title: 'Latest runs',
    body: runs.map((run) => h('div', {},
      h('p.muted', {}, time(run.time), ` by ${run.principal}`, run.job && ` in the job ${run.job}`),
      run.statement && h('pre.source', {}, run.statement))),
  });
}

function linkRow(link, direction) {
  const [latest] = link.runs;
  return row(capitalized(direction), farEnd(link, direction), latest && time(latest.time),
    latest && [principal(latest.principal), latest.job && muted(` in ${latest.job}`)],
    latest && h('div.end', {}, button(counted(link.runs.length, 'run'), () => showRuns(link.runs), { tone: 'small' })));
}

// A form, since a select that acts on change would act on each arrow key.
function columnChooser(object, columns, chosen) {
  const choice = h('select', { name: 'column' }, h('option', { value: '' }, 'The whole table'), columns.map((name) => h('option', { value: name, selected: name === chosen }, name)));
  function onsubmit(event) {
    event.preventDefault();
    location.assign(hrefOf(object, { tab: 'lineage', column: choice.value }));
  }
  return h('form.chooser', { onsubmit }, field('Column', choice), h('button.button', {}, 'Trace'));
}

export const lineageTab = (object, { column }) => load(async () => {
  const [graph, { items }] = await Promise.all([
    Graph.around(object.name, column, column ? columnSteps : tableSteps),
    api.columns(object.name).catch(() => ({ items: [] })), // lineage outlives a log that cannot be read
  ]);
  const columns = items.map(({ name }) => name);
  const rows = directions.flatMap((direction) => graph.root.links[direction].map((link) => linkRow(link, direction)));
  const hint = graph.edges.size ? 'Data flows from left to right. Choose a table or a column to follow it.' : 'Nothing is recorded as leading here or from here to another table.';
  return [
    toolbar(hint, columnChooser(object, columns, graph.root.column)),
    canvas(graph, columns),
    rows.length > 0 && section('Direct links', table('Direct links', ['Direction', 'Linked to', 'Last run', 'By', h('span.unseen', {}, 'Runs')], rows)),
  ];
});
