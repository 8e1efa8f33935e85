import { fill, h } from './dom.js';
import { problem } from './states.js';
import { code, field, input } from './widgets.js';

export function signInPage(signIn, reason) {
  const token = input('token', { type: 'password', required: true, pattern: '\\s*[!-~]+\\s*', title: 'A token is one word, without spaces.' });
  const errors = h('div', {}, reason && problem({ message: reason }));

  function onsubmit(event) {
    event.preventDefault();
    fill(errors);
    signIn(token.value.trim()).catch((error) => {
      fill(errors, problem(error));
      token.select();
    });
  }

  return h('main.sign-in', {},
    h('form', { onsubmit },
      h('img', { src: 'logo.svg', alt: '', width: 44, height: 44 }),
      h('h1', {}, 'Sign in to Levee'),
      field('Token', token, ['An admin makes one with ', code('levee token NAME'), '. It is kept until you close this tab.']),
      errors,
      h('button.button.primary', {}, 'Sign in')));
}
