import { fill, h } from './dom.js';

// ARIA tabs whose state is the URL: each is a link, and show(parameters) follows it.
// The arrow keys only move focus, since opening a tab may run a query.
// A tab is {id, label, draw(parameters)}.
export function tabs(list, hrefTo) {
  const panel = h('div.panel', { role: 'tabpanel', id: 'panel' });
  const links = list.map(({ id, label }) => h('a', { role: 'tab', id: `tab-${id}`, href: hrefTo(id), 'aria-controls': 'panel' }, label));

  function onkeydown(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const at = links.indexOf(event.target);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (event.key === ' ') event.target.click();
    else if (to !== undefined) links.at(to % links.length).focus();
    else return;
    event.preventDefault();
  }

  function show(parameters) {
    const chosen = Math.max(0, list.findIndex(({ id }) => id === parameters.tab));
    links.forEach((link, i) => {
      link.setAttribute('aria-selected', String(i === chosen));
      link.tabIndex = i === chosen ? 0 : -1;
    });
    if (panel.contains(document.activeElement)) links[chosen].focus({ preventScroll: true });
    fill(panel, list[chosen].draw(parameters)).setAttribute('aria-labelledby', links[chosen].id);
  }

  return { elements: [h('div.tabs', { role: 'tablist', onkeydown }, links), panel], show };
}
