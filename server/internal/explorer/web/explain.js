// Why a principal has an access, or what it lacks.

import * as api from './api.js';
import { openDialog } from './dialog.js';
import { fill, h } from './dom.js';
import { icon } from './icons.js';
import { kinds } from './kinds.js';
import { policySection } from './policies.js';
import { principalField } from './principals.js';
import { session } from './session.js';
import { load } from './states.js';
import { button, field, select } from './widgets.js';

const spelled = ({ kind, name }) => (name ? `${kinds[kind].noun} ${name}` : 'the metastore');

function reason(who, { met, holder, source, owner, granted, groups }) {
  if (!met) return 'Not granted.';
  const basis = owner ? `${holder} owns ${spelled(source)}.` : `${holder} was granted ${granted} on ${spelled(source)}.`;
  return groups ? `${who} is in ${groups.join(', which is in ')}; ${basis}` : basis;
}

async function answer(object, who, privilege) {
  const { allowed, requirements, policies } = await api.explain(object, who, privilege);
  return h('div.explanation', {},
    h('p.verdict', { class: allowed ? 'met' : 'unmet' }, `${allowed ? 'Allowed' : 'Not allowed'}: ${privilege} for ${who}`),
    h('ul', {}, requirements.map((need) =>
      h('li', { class: need.met ? 'met' : 'unmet' }, icon(need.met ? 'check' : 'cross'),
        h('div', {}, h('strong', {}, `${need.privilege} on ${spelled(need.on)}`), h('p.muted', {}, reason(who, need)))))),
    policySection(policies));
}

// Only whoever manages an object may ask about others.
export function explainAccess(object) {
  const result = h('div', { 'aria-live': 'polite' });
  const privileges = object.privileges.filter((name) => name !== 'ALL PRIVILEGES');
  const choice = select('privilege', privileges);
  choice.value = ['SELECT', 'READ FILES'].find((name) => privileges.includes(name)) ?? privileges[0];
  function ask(event) {
    event.preventDefault();
    const { form } = choice;
    if (form.reportValidity()) fill(result, load(() => answer(object, form.elements.principal?.value ?? session.user, choice.value)));
  }
  openDialog({
    title: `Explain access to ${spelled(object)}`,
    body: [
      h('div.inline', {}, object.may.MANAGE && principalField('Principal', session.user), field('Privilege', choice), button('Explain', ask, { type: 'submit', tone: 'primary' })),
      result,
    ],
  });
}
