import * as api from './api.js';
import { openDialog } from './dialog.js';
import { h } from './dom.js';
import { explainAccess } from './explain.js';
import { kinds } from './kinds.js';
import { principalField } from './principals.js';
import { changed } from './route.js';
import { empty, load } from './states.js';
import { badge, button, checkbox, code, muted, objectLink, principal, row, table, toast, toolbar } from './widgets.js';

const titleOf = (object) => object.name || 'the metastore';

// The whole page is drawn again, as the change may be to what the user may do.
function done(text) {
  toast(text);
  changed();
}

function grant(object) {
  openDialog({
    title: `Grant on ${titleOf(object)}`,
    body: [
      principalField('To'),
      h('fieldset', {}, h('legend', {}, 'Privileges'), h('div.choices', {}, object.privileges.map((name) => checkbox('privilege', name, name)))),
      object.name.includes('.') && h('p.muted', {}, 'Using them also takes USE CATALOG and USE SCHEMA.'),
    ],
    verb: 'Grant',
    submit(form) {
      if (!form.has('privilege')) throw new Error('Choose at least one privilege.');
      return api.changeGrants(object, { principal: form.get('principal'), add: form.getAll('privilege') });
    },
    done: () => done('Granted'),
  });
}

function revoke(object, { principal: from, privilege }) {
  openDialog({
    title: 'Revoke privilege',
    body: h('p', {}, `Take ${privilege} on `, code(titleOf(object)), ' from ', h('strong', {}, from), '? What it holds through a group or a parent stays.'),
    verb: 'Revoke',
    danger: true,
    submit: () => api.changeGrants(object, { principal: from, remove: [privilege] }),
    done: () => done('Revoked'),
  });
}

function grantRow(object, held) {
  const own = held.on.name === object.name;
  const label = `Revoke ${held.privilege} from ${held.principal}`;
  return row(
    principal(held.principal),
    badge(held.privilege, 'accent'),
    own ? muted(`This ${kinds[object.kind].noun}`) : objectLink(held.on, held.on.name, { tab: 'permissions' }),
    held.grantor,
    own && object.may.MANAGE && h('div.end', {}, button('Revoke', () => revoke(object, held), { tone: 'danger small', 'aria-label': label })));
}

export function permissionsTab(object) {
  const manages = object.may.MANAGE;
  return [
    toolbar(['Owned by ', h('strong', {}, object.owner), manages ? '.' : '. You see the grants to you and to your groups.'],
      button('Explain access', () => explainAccess(object)),
      manages && button('Grant', () => grant(object), { symbol: 'plus', tone: 'primary' })),
    load(async () => {
      const { items } = await api.grants(object);
      if (!items.length) return empty('lock', 'No grants', manages ? 'Only its owner has access until something is granted.' : 'Nothing here is granted to you.');
      return table('Grants', ['Principal', 'Privilege', 'Granted on', 'Granted by', h('span.unseen', {}, 'Actions')], items.map((held) => grantRow(object, held)));
    }),
  ];
}
