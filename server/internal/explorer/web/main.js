import * as api from './api.js';
import { fill } from './dom.js';
import { session, startSession } from './session.js';
import { openShell } from './shell.js';
import { signInPage } from './signin.js';
import { restoreTheme } from './theme.js';

let shell;

async function signIn(token) {
  const { name } = await api.whoIs(token);
  startSession(token, name);
  shell = new AbortController();
  openShell(shell.signal);
}

// The URL stays, so signing in leads to the page that was asked for.
function askForToken(reason) {
  shell?.abort();
  document.title = 'Sign in · Levee';
  fill(document.body, signInPage(signIn, reason)).querySelector('input').focus();
}

restoreTheme();
session.onEnd = askForToken;
if (session.token) signIn(session.token).catch((error) => error.status !== 401 && askForToken(error.message));
else askForToken();
