// Lays a directed graph out in layers, from left to right.

export const boxWidth = 188;
const layerGap = 60;
const boxGap = 20;
const margin = 28;

// Gives each box its layer, and returns the edges that run forwards: all but one of each cycle.
function assignLayers(boxes, edges) {
  const leaving = Map.groupBy(edges, ({ from }) => from);
  const finished = new Map();
  const seen = new Set();
  const visit = (box) => {
    if (seen.has(box)) return;
    seen.add(box);
    leaving.get(box)?.forEach(({ to }) => visit(to));
    finished.set(box, finished.size);
  };
  boxes.forEach(visit);
  const isForward = ({ from, to }) => finished.get(from) > finished.get(to);
  const targets = (box) => (leaving.get(box) ?? []).filter(isForward).map(({ to }) => to);

  const lastFirst = [...finished.keys()];
  for (const box of boxes) box.layer = 0;
  for (const box of lastFirst.toReversed()) for (const to of targets(box)) to.layer = Math.max(to.layer, box.layer + 1);
  for (const box of lastFirst) if (targets(box).length) box.layer = Math.min(...targets(box).map(({ layer }) => layer)) - 1;
  return edges.filter(isForward);
}

const middle = (box) => box.y + box.height / 2;
const mean = (numbers) => numbers.reduce((sum, n) => sum + n, 0) / numbers.length;

// Puts a layer's boxes as near to their neighbours as they can be without overlapping.
function settle(layer, side) {
  const wish = new Map(layer.map((box) => [box, box[side].length ? mean(box[side].map(middle)) : middle(box)]));
  layer.sort((a, b) => wish.get(a) - wish.get(b));
  let floor = -Infinity;
  for (const box of layer) {
    box.y = Math.max(floor, wish.get(box) - box.height / 2);
    floor = box.y + box.height + boxGap;
  }
  const drift = mean(layer.map((box) => middle(box) - wish.get(box)));
  for (const box of layer) box.y -= drift;
}

// Gives each box {height} its x and y, and each edge {from, to} the gaps that it
// passes through in the layers between. Returns the size of the whole.
export function arrange(boxes, edges) {
  const all = boxes.map((box) => Object.assign(box, { y: 0, left: [], right: [] }));
  for (const edge of edges) edge.gaps = [];
  for (const edge of assignLayers(boxes, edges)) {
    for (let layer = edge.from.layer + 1; layer < edge.to.layer; layer++) edge.gaps.push({ layer, height: 0, y: 0, left: [], right: [] });
    all.push(...edge.gaps);
    [edge.from, ...edge.gaps, edge.to].reduce((left, right) => {
      left.right.push(right);
      right.left.push(left);
      return right;
    });
  }

  const layers = [...Map.groupBy(all, ({ layer }) => layer)].sort(([a], [b]) => a - b).map(([, layer]) => layer);
  for (let sweep = 0; sweep < 4; sweep++) {
    for (const layer of layers.toReversed()) settle(layer, 'right');
    for (const layer of layers) settle(layer, 'left');
  }

  const top = Math.min(...all.map(({ y }) => y));
  layers.forEach((layer, i) => layer.forEach((box) => Object.assign(box, { x: margin + i * (boxWidth + layerGap), y: Math.round(box.y - top) + margin })));
  return { width: layers.length * (boxWidth + layerGap) - layerGap + 2 * margin, height: Math.max(...all.map(({ y, height }) => y + height)) + margin };
}
