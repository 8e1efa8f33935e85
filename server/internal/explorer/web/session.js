// The token lasts as long as the tab, and is sent only as a header: there is no cookie.

const key = 'levee.token';

export const session = { user: '', token: sessionStorage.getItem(key), onEnd() {} };

export function startSession(token, user) {
  Object.assign(session, { token, user });
  sessionStorage.setItem(key, token);
}

// Also forgets the text of the SQL box.
export function endSession(reason) {
  Object.assign(session, { token: null, user: '' });
  sessionStorage.clear();
  session.onEnd(reason);
}
