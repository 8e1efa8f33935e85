// The dialogs that change an object.

import * as api from './api.js';
import { openDialog } from './dialog.js';
import { h } from './dom.js';
import { ancestors, kinds, parentName, shortName } from './kinds.js';
import { principalField } from './principals.js';
import { changed, href, hrefOf } from './route.js';
import { checkbox, code, field, input, textarea, toast } from './widgets.js';

const nounOf = (object) => kinds[object.kind].noun;

export const nameField = (value) =>
  field('Name', input('name', { value, required: true, pattern: '[^. \\/`]+', title: 'A name has no dot, space, slash or backtick.' }));

// Says what was done, and shows its result.
export const announce = (text) => (place) => {
  toast(text);
  changed(place);
};

export function rename(object) {
  openDialog({
    title: `Rename ${nounOf(object)}`,
    body: [nameField(shortName(object.name)), h('p.muted', {}, 'Its grants stay, and no file moves. Views and programs that use the old name stop working.')],
    verb: 'Rename',
    async submit(form) {
      const name = [parentName(object.name), form.get('name').toLowerCase()].filter(Boolean).join('.');
      if (name !== object.name) await api.alter(object, 'name', name);
      return hrefOf({ ...object, name });
    },
    done: announce('Renamed'),
  });
}

export function editComment(object) {
  openDialog({
    title: `Comment on ${shortName(object.name)}`,
    body: field('Comment', textarea('comment', object.comment)),
    verb: 'Save',
    submit: async (form) => void (await api.alter(object, 'comment', form.get('comment'))),
    done: announce('Comment saved'),
  });
}

export function changeOwner(object) {
  openDialog({
    title: `Change the owner of ${shortName(object.name)}`,
    body: [principalField('Owner', object.owner), h('p.muted', {}, 'The old owner keeps only what was granted to it.')],
    verb: 'Change owner',
    submit: async (form) => void (await api.alter(object, 'owner', form.get('principal'))),
    done: announce('Owner changed'),
  });
}

function consequence({ kind, managed }) {
  if (kind !== 'TABLE') return 'This cannot be undone.';
  return `UNDROP TABLE brings it back during its recovery period. ${managed ? 'After that its files are deleted.' : 'Its files stay where they are.'}`;
}

const forceLabels = {
  CATALOG: 'Also drop all its schemas, tables and views, for good',
  SCHEMA: 'Also drop all its tables and views, for good',
  'EXTERNAL LOCATION': 'Even if tables use it, which puts them out of reach',
  'STORAGE CREDENTIAL': 'Even if locations use it, which puts them out of reach',
};

export function drop(object) {
  const name = shortName(object.name);
  const force = forceLabels[object.kind];
  openDialog({
    title: `Drop ${nounOf(object)}`,
    body: [
      h('p', {}, 'You are about to drop ', code(object.name), '. ', consequence(object)),
      field(['Type ', code(name), ' to confirm'], input('confirm', { required: true })),
      force && checkbox('force', force),
    ],
    verb: 'Drop',
    danger: true,
    async submit(form) {
      if (form.get('confirm').trim().toLowerCase() !== name) throw new Error('That is not its name.');
      await api.drop(object, form.has('force'));
      const parent = ancestors(object).at(-1);
      return parent ? hrefOf(parent) : href(object.kind === 'CATALOG' ? '' : `${kinds[object.kind].slug}s`);
    },
    done: announce(`Dropped ${object.name}`),
  });
}
