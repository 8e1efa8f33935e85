// The frame around every page, and which page a place stands for.

import { closeDialogs } from './dialog.js';
import { fill, h } from './dom.js';
import { icon } from './icons.js';
import { kinds } from './kinds.js';
import { credentialsPage, locationsPage } from './lists.js';
import { objectPage } from './page.js';
import { changed, changes, currentPlace, href } from './route.js';
import { endSession, session } from './session.js';
import { sidebar } from './sidebar.js';
import { sqlPage } from './sql.js';
import { empty } from './states.js';
import { switchTheme } from './theme.js';
import { button, capitalized, iconButton, principal } from './widgets.js';

const sections = [
  { page: '', label: 'Data', symbol: 'metastore' },
  { page: 'sql', label: 'SQL', symbol: 'sql', draw: sqlPage },
  { page: 'locations', label: 'Locations', symbol: 'location', draw: locationsPage },
  { page: 'credentials', label: 'Credentials', symbol: 'credential', draw: credentialsPage },
];

// Gives {element, show}. A page that has show follows its parameters without being drawn again.
function pageAt({ page, name, parameters }) {
  const draw = sections.find((section) => section.page === page)?.draw;
  if (draw) return { element: draw(parameters) };
  const kind = Object.keys(kinds).find((kind) => kinds[kind].slug === (page || 'metastore'));
  return kind ? objectPage({ kind, name }, parameters) : { element: empty('search', 'Not found', 'The Explorer has no such page.') };
}

// Takes over the document until the signal ends the session.
export function openShell(signal) {
  const main = h('main.page', { tabindex: -1 });
  const side = sidebar();
  const links = sections.map(({ page, label, symbol }) => h('a', { href: href(page) }, icon(symbol), label));
  let shown = {};

  function follow() {
    const place = currentPlace();
    const key = href(place.page, place.name);
    closeDialogs();
    if (key === shown.key && shown.show) return shown.show(place.parameters);

    const hadFocus = main.contains(document.activeElement);
    shown = { key, ...pageAt(place) };
    fill(main, shown.element).scrollTo(0, 0);
    if (hadFocus) main.focus();
    document.title = `${place.name || capitalized(place.page.replace('sql', 'SQL')) || 'Data'} · Levee`;
    const current = Math.max(0, sections.findIndex(({ page }) => page === place.page || page === `${place.page}s`));
    links.forEach((link, i) => link.setAttribute('aria-current', String(i === current)));
    side.reveal(current === 0 ? place.name.toLowerCase() : '');
  }

  function signOut() {
    history.pushState(null, '', href(''));
    endSession();
  }

  function onkeydown(event) {
    if (event.key !== '/' || event.ctrlKey || event.metaKey || event.target.closest('input, textarea, select, dialog')) return;
    event.preventDefault();
    side.focusSearch();
  }

  fill(document.body,
    h('div.shell', {},
      h('header.top', {},
        button('Skip to content', () => main.focus(), { tone: 'skip' }),
        h('a.brand', { href: href('') }, h('img', { src: 'logo.svg', alt: '', width: 26, height: 26 }), 'Levee'),
        h('nav', { 'aria-label': 'Sections' }, links),
        iconButton('refresh', 'Refresh', () => changed()),
        iconButton('theme', 'Switch between light and dark', switchTheme),
        h('span.user', {}, principal(session.user)),
        button('Sign out', signOut)),
      side.element, main),
    h('div.toasts', { role: 'status' }));

  addEventListener('hashchange', follow, { signal });
  addEventListener('keydown', onkeydown, { signal });
  changes.addEventListener('names', side.refresh, { signal });
  changes.addEventListener('change', () => {
    shown = {};
    follow();
  }, { signal });
  follow();
}
