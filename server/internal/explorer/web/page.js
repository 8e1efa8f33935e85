// The page of one object: its heading, its actions and its tabs.

import { changeOwner, drop, editComment, rename } from './actions.js';
import * as api from './api.js';
import { columnsTab } from './columns.js';
import { detailsTab } from './details.js';
import { h } from './dom.js';
import { historyTab } from './history.js';
import { icon } from './icons.js';
import { ancestors, kinds, shortName } from './kinds.js';
import { lineageTab } from './lineage.js';
import { contentsTab } from './lists.js';
import { permissionsTab } from './permissions.js';
import { policiesOf } from './policies.js';
import { href, hrefOf } from './route.js';
import { sampleTab } from './rows.js';
import { load } from './states.js';
import { tabs } from './tabs.js';
import { badge, button, capitalized, iconButton, kindIcon, muted } from './widgets.js';

function tabsOf(object) {
  const tab = (id, label, draw) => ({ id, label, draw: (parameters) => draw(object, parameters) });
  const contents = { METASTORE: 'Catalogs', CATALOG: 'Schemas', SCHEMA: 'Tables' }[object.kind];
  const hasRows = object.kind === 'TABLE' || object.kind === 'VIEW';
  return [
    contents && tab('contents', contents, contentsTab),
    hasRows && tab('columns', 'Columns', columnsTab),
    hasRows && tab('sample', 'Sample data', sampleTab),
    tab('details', 'Details', detailsTab),
    tab('permissions', 'Permissions', permissionsTab),
    object.format === 'delta' && tab('history', 'History', historyTab),
    hasRows && tab('lineage', 'Lineage', lineageTab),
  ].filter(Boolean);
}

function crumbs(object) {
  const [label, page] = { 'STORAGE CREDENTIAL': ['Credentials', 'credentials'], 'EXTERNAL LOCATION': ['Locations', 'locations'] }[object.kind] ?? ['Catalogs', ''];
  const links = [h('a', { href: href(page) }, label), ...ancestors(object).map((above) => h('a', { href: hrefOf(above) }, shortName(above.name)))];
  return h('nav.crumbs', { 'aria-label': 'Breadcrumbs' }, links.map((link) => [link, icon('chevron')]));
}

function badges(object) {
  return [
    badge(object.kind === 'TABLE' ? `${object.managed ? 'Managed' : 'External'} table` : capitalized(kinds[object.kind].noun)),
    policiesOf(object).some(({ column }) => !column) && badge('Row filter', 'caution'),
    policiesOf(object).some(({ column }) => column) && badge('Masked columns', 'caution'),
    object.readOnly && badge('Read-only', 'caution'),
  ];
}

function heading(object) {
  if (object.kind === 'METASTORE') {
    return h('header.heading', {}, h('div.title', {}, kindIcon(object.kind), h('h1', {}, 'Data')), h('p.comment', {}, muted('The catalogs of this metastore that you may see.')));
  }
  const { may } = object;
  const mayComment = may.MANAGE || may.MODIFY;
  return h('header.heading', {},
    crumbs(object),
    h('div.title', {}, kindIcon(object.kind), h('h1', {}, shortName(object.name)), badges(object),
      h('div.actions', {},
        may.SELECT && h('a.button', { href: href('sql', '', { table: object.name }) }, icon('sql'), 'Query'),
        may.RENAME && button('Rename', () => rename(object)),
        may.MANAGE && [button('Change owner', () => changeOwner(object)), button('Drop', () => drop(object), { tone: 'danger' })])),
    (object.comment || mayComment) &&
      h('p.comment', {}, object.comment ? h('span.prose', {}, object.comment) : muted('No comment'),
        mayComment && iconButton('edit', 'Edit the comment', () => editComment(object))));
}

export function objectPage(reference, parameters) {
  let strip;
  const element = load(async () => {
    const object = await api.describe(reference);
    strip = tabs(tabsOf(object), (tab) => hrefOf(reference, { tab }));
    strip.show(parameters);
    return [heading(object), strip.elements];
  });
  function show(latest) {
    parameters = latest;
    strip?.show(parameters);
  }
  return { element, show };
}
