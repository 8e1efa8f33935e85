// The part of the lineage that has been followed so far.
//
// A card is a table, a view, a path, or all the hidden ends on one side of a card.
// A node is a card or, in a column's lineage, one of its columns. Each node that is
// shown has its own links loaded, so a card knows whether there is more to follow.

import * as api from './api.js';

export const directions = ['upstream', 'downstream'];

// The most links of one node that a step follows.
const fanOut = 10;

export class Graph {
  cards = new Map();
  nodes = new Map();
  edges = new Map();

  // Follows some steps in both directions. It stops early once there is plenty to see.
  static async around(name, column, steps) {
    const graph = new Graph();
    const links = await api.lineage(name, column);
    graph.root = Object.assign(graph.#node(links.node), { links });
    graph.root.card.sides = new Set(directions);
    for (const direction of directions) {
      let frontier = [graph.root];
      for (let step = 0; step < steps && (step === 0 || graph.cards.size < 2 * fanOut); step++) frontier = await graph.follow(frontier, direction);
    }
    return graph;
  }

  #node(end, cardKey = end.id ?? end.name) {
    if (!this.cards.has(cardKey)) this.cards.set(cardKey, { ...end, key: cardKey, nodes: [], sides: new Set(), count: 0 });
    const card = this.cards.get(cardKey);
    const key = JSON.stringify([cardKey, end.column?.toLowerCase()]);
    if (!this.nodes.has(key)) {
      this.nodes.set(key, { key, card, column: end.column, followed: { upstream: 0, downstream: 0 } });
      card.nodes.push(this.nodes.get(key));
    }
    return this.nodes.get(key);
  }

  // A link without a far end is a mere read, or rows that came from no table.
  #waiting(node, direction) {
    return (node.links?.[direction] ?? []).filter(({ kind }) => kind).slice(node.followed[direction]);
  }

  // How many links a card has left to follow, away from the root.
  remaining(card, direction) {
    return card.sides.has(direction) ? card.nodes.reduce((sum, node) => sum + this.#waiting(node, direction).length, 0) : 0;
  }

  // Takes one step from each node, and gives the nodes that it reached.
  async follow(nodes, direction) {
    const reached = new Set();
    for (const node of nodes) {
      for (const end of this.#waiting(node, direction).slice(0, fanOut)) {
        node.followed[direction]++;
        const far = this.#node(end, end.kind === 'HIDDEN' ? `${direction} of ${node.card.key}` : undefined);
        far.card.sides.add(direction);
        far.card.count++;
        const [from, to] = direction === 'upstream' ? [far, node] : [node, far];
        if (from.card !== to.card) this.edges.set(from.key + to.key, { from, to });
        reached.add(far);
      }
    }
    await Promise.all([...reached].map((node) => this.#load(node)));
    return [...reached];
  }

  // A dropped table's name may be another's now, so the graph ends there.
  async #load(node) {
    if (node.links || !node.card.name || node.card.dropped) return;
    try {
      node.links = await api.lineage(node.card.name, node.column);
    } catch (error) {
      node.card.error = error;
    }
  }
}
