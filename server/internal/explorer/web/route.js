// A place is the URL's fragment: #/table/shop.gold.revenue?tab=lineage&column=total

import { kinds } from './kinds.js';

export function href(page, name, parameters = {}) {
  const query = String(new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)));
  return `#/${page}${name ? `/${encodeURIComponent(name)}` : ''}${query && `?${query}`}`;
}

export const hrefOf = ({ kind, name }, parameters) => (kind === 'METASTORE' ? href('', '', parameters) : href(kinds[kind].slug, name, parameters));

export function currentPlace() {
  const [, page, name, query] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)/.exec(location.hash);
  return { page, name: decode(name), parameters: Object.fromEntries(new URLSearchParams(query)) };
}

function decode(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // typed by hand, with a bare %
  }
}

export const changes = new EventTarget();

// Reads the tree again.
export const namesChanged = () => changes.dispatchEvent(new Event('names'));

// Draws the tree and the page again, at another place if the old one is gone.
export function changed(to = location.href) {
  history.replaceState(null, '', to);
  namesChanged();
  changes.dispatchEvent(new Event('change'));
}
