import { fill, h, newId } from './dom.js';
import { problem } from './states.js';
import { button } from './widgets.js';

// Opens a modal form. submit(FormData) does the work: if it fails, the form stays
// with its text and the error. Otherwise it closes, focus returns, and done runs.
// Without a verb it only shows its body.
export function openDialog({ title, body, verb, danger, submit, done }) {
  const titleId = newId();
  const errors = h('div');
  let busy = false;

  async function onsubmit(event) {
    event.preventDefault();
    if (busy) return;
    busy = true;
    form.setAttribute('aria-busy', 'true');
    fill(errors);
    try {
      const result = await submit(new FormData(form));
      dialog.close();
      done(result);
    } catch (error) {
      fill(errors, problem(error));
    } finally {
      busy = false;
      form.removeAttribute('aria-busy');
    }
  }

  const form = h('form', { onsubmit },
    h('h2', { id: titleId }, title), body, errors,
    h('footer', {},
      button(verb ? 'Cancel' : 'Close', () => dialog.close()),
      verb && h('button.button', { class: danger ? 'destroy' : 'primary' }, verb)));
  const dialog = h('dialog', { 'aria-labelledby': titleId, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
  if (document.activeElement.type === 'text') document.activeElement.select();
}

export const closeDialogs = () => document.querySelectorAll('dialog').forEach((dialog) => dialog.close());
