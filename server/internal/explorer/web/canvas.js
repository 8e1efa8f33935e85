// Draws a lineage graph: cards over an SVG of edges, in a frame that scrolls and zooms.

import { arrange, boxWidth } from './arrange.js';
import { cardBox } from './cards.js';
import { fill, h, svg } from './dom.js';
import { directions } from './graph.js';
import { problem } from './states.js';
import { counted, iconButton } from './widgets.js';

const arrowLength = 7;
const smallestFit = 0.7;

function edgePath({ from, to, gaps, fromPort, toPort }) {
  let [x, y] = [from.x + boxWidth, from.y + fromPort];
  let d = `M${x} ${y}`;
  const curveTo = (toX, toY) => {
    const pull = Math.max(30, Math.min(90, Math.abs(toX - x) / 2));
    d += `C${x + pull} ${y} ${toX - pull} ${toY} ${toX} ${toY}`;
    [x, y] = [toX, toY];
  };
  for (const gap of gaps) {
    curveTo(gap.x, gap.y);
    d += `H${(x += boxWidth)}`;
  }
  curveTo(to.x - arrowLength, to.y + toPort);
  return [svg('path', { class: to.layer > from.layer ? 'edge' : 'edge back', d }), svg('path', { class: 'arrow', d: `M${x} ${y - 4}l${arrowLength} 4l${-arrowLength} 4z` })];
}

// columns are the root's.
export function canvas(graph, columns) {
  const sheet = h('div.sheet', { class: graph.root.column && 'of-column' });
  const frame = h('div.canvas', { role: 'region', 'aria-label': 'Lineage graph', tabindex: 0, onpointerdown, onpointermove }, sheet);
  const errors = h('div');
  let size, boxes;
  let zoom = 1;
  let fitting = true;

  function setZoom(to) {
    zoom = Math.max(0.3, Math.min(1.5, to));
    sheet.style.zoom = zoom;
  }
  function zoomBy(factor) {
    fitting = false;
    setZoom(zoom * factor);
  }
  const fit = (least) => setZoom(Math.max(least, Math.min(1, (frame.clientWidth - 1) / size.width)));

  function onpointerdown(event) {
    if (event.pointerType === 'mouse' && !event.target.closest('.card')) frame.setPointerCapture(event.pointerId);
  }
  function onpointermove(event) {
    if (event.pointerType === 'mouse' && frame.hasPointerCapture(event.pointerId)) frame.scrollBy(-event.movementX, -event.movementY);
  }

  function follower(card, direction) {
    const count = graph.remaining(card, direction);
    const label = `Follow ${counted(count, 'link')} ${direction} of ${card.name}`;
    async function onclick() {
      await graph.follow(card.nodes, direction);
      draw();
      const { element } = boxes.get(card);
      (element.querySelector(`.follow.${direction}`) ?? element.querySelector('a') ?? frame).focus();
    }
    return count > 0 && h('button.follow', { class: direction, 'aria-label': label, title: label, onclick }, `+${count}`);
  }

  function draw() {
    boxes = new Map([...graph.cards.values()].map((card) => [card, cardBox(graph, card, columns)]));
    const edges = [...graph.edges.values()].map((edge) => {
      const [from, to] = [boxes.get(edge.from.card), boxes.get(edge.to.card)];
      return { from, to, fromPort: from.portOf(edge.from), toPort: to.portOf(edge.to) };
    });
    size = arrange([...boxes.values()], edges);
    const inReadingOrder = [...boxes.values()].sort((a, b) => a.x - b.x || a.y - b.y);
    for (const { card, element, x, y } of inReadingOrder) {
      Object.assign(element.style, { left: `${x}px`, top: `${y}px`, width: `${boxWidth}px` });
      element.append(...directions.map((direction) => follower(card, direction)).filter(Boolean));
    }
    Object.assign(sheet.style, { width: `${size.width}px`, height: `${size.height}px` });
    fill(sheet, svg('svg', { ...size, 'aria-hidden': 'true' }, edges.map(edgePath)), h('div', { role: 'list' }, inReadingOrder.map(({ element }) => element)));
    const failed = inReadingOrder.find(({ card }) => card.error)?.card;
    fill(errors, failed && problem({ message: `The links of ${failed.name} are missing: ${failed.error.message}` }));
    if (fitting) fit(smallestFit);
  }

  draw();
  // The frame has no width until it is in the page.
  new ResizeObserver((_, observer) => {
    if (!frame.clientWidth) return;
    observer.disconnect();
    fit(smallestFit);
    const root = boxes.get(graph.root.card);
    frame.scrollTo((root.x + boxWidth / 2) * zoom - frame.clientWidth / 2, (root.y + root.height / 2) * zoom - frame.clientHeight / 2);
  }).observe(frame);

  return [errors, h('div.graph', {}, frame,
    h('div.zoom', {}, iconButton('minus', 'Zoom out', () => zoomBy(1 / 1.2)), iconButton('plus', 'Zoom in', () => zoomBy(1.2)), iconButton('fit', 'Fit to width', () => fit(0))))];
}
