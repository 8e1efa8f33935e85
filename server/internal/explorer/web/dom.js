// The only place where elements are made. A string becomes a text node, never markup.

const isShown = (value) => value !== null && value !== undefined && value !== false;

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isShown));
  return element;
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name.slice('on'.length), value);
    else if (isShown(value)) element.setAttribute(name, value === true ? '' : value);
  }
  return fill(element, children);
}

// h('a.quiet.small', {href, onclick}, 'text'). Null, undefined and false are left out.
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = build(document.createElement(tag), attributes, children);
  if (classes.length) element.classList.add(...classes);
  return element;
}

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

let lastId = 0;
export const newId = () => `id${++lastId}`;
