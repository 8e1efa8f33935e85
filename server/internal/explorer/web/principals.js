import * as api from './api.js';
import { fill, h, newId } from './dom.js';
import { field, input } from './widgets.js';

// A field named "principal" that suggests the first thousand, and takes any name.
export function principalField(label, value) {
  const names = h('datalist', { id: newId() });
  api.principals().then(({ items }) => fill(names, items.map((name) => h('option', { value: name }))), () => {});
  return [field(label, input('principal', { value, required: true, list: names.id, placeholder: 'A user, group or service principal' })), names];
}
