// The SQL box. A link can fill it with a table's sample query, and never runs it.

import * as api from './api.js';
import { fill, h } from './dom.js';
import { icon } from './icons.js';
import { href, namesChanged } from './route.js';
import { grid, notices } from './rows.js';
import { session } from './session.js';
import { empty, loading, problem } from './states.js';
import { button, counted, field, input, muted, toolbar } from './widgets.js';

const rowLimit = 1000;
const draftKey = 'levee.sql';

// Shows an error under its line, and puts the caret there. The server counts
// characters, where a textarea counts UTF-16 units. start is where the statement begins.
function placed(error, editor, text, start) {
  if (!error.line) return problem(error);
  const lines = text.slice(start).split('\n');
  const before = [...lines.slice(0, error.line - 1), [...(lines[error.line - 1] ?? '')].slice(0, error.column - 1).join('')].join('\n');
  const offset = start + before.length;
  const leading = text.slice(0, offset).split('\n');
  const [, word, rest] = /^([\p{L}\p{N}_]+|.?)(.*)/u.exec(text.slice(offset));
  if (editor.value === text) {
    editor.focus();
    editor.setSelectionRange(offset, offset);
  }
  return problem({ message: `Line ${leading.length}, column ${[...leading.at(-1)].length + 1}: ${error.message}` },
    h('pre', {}, leading.at(-1), h('mark', {}, word || ' '), rest));
}

function outcome(reply, seconds) {
  const took = `${seconds.toFixed(2)} s`;
  if (!reply.manifest.schema.columns.length) return [notices(reply), empty('check', 'Done', `The statement took ${took}.`)];
  const rows = counted(reply.result.row_count, 'row');
  return [toolbar(h('span', { role: 'status' }, reply.manifest.truncated ? `The first ${rows}; there are more · ${took}` : `${rows} · ${took}`)), notices(reply), grid(reply)];
}

export function sqlPage({ table }) {
  const draft = JSON.parse(sessionStorage.getItem(draftKey)) ?? {};
  const editor = h('textarea.editor', { name: 'statement', 'aria-label': 'SQL statement', placeholder: 'SHOW CATALOGS', spellcheck: 'false', autocapitalize: 'off', rows: 8 }, draft.statement);
  const catalog = input('catalog', { placeholder: 'main', value: draft.catalog });
  const schema = input('schema', { placeholder: 'default', value: draft.schema });
  const result = h('div.result', {}, empty('sql', 'Nothing has run yet', 'Write one statement, or select one of several, and run it.'));
  const request = (statement) => ({ statement, catalog: catalog.value.trim(), schema: schema.value.trim() });
  const save = () => session.token && sessionStorage.setItem(draftKey, JSON.stringify(request(editor.value)));
  let running;

  async function onsubmit(event) {
    event.preventDefault();
    const { value: text, selectionStart, selectionEnd } = editor;
    const [start, end] = selectionStart < selectionEnd ? [selectionStart, selectionEnd] : [0, text.length];
    if (running || !text.slice(start, end).trim()) return;
    running = new AbortController();
    const began = performance.now();
    fill(result, loading(['Running…', button('Cancel', () => running.abort())]));
    try {
      const reply = await api.run({ ...request(text.slice(start, end)), row_limit: rowLimit }, running.signal);
      fill(result, outcome(reply, (performance.now() - began) / 1000));
      namesChanged();
    } catch (error) {
      fill(result, running.signal.aborted ? empty('cross', 'Cancelled', 'A change may have committed before it stopped.') : placed(error, editor, text, start));
    } finally {
      running = null;
    }
  }

  function onkeydown(event) {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) onsubmit(event);
  }

  // The query goes below the draft, selected, so that it alone runs.
  async function offerSample() {
    history.replaceState(null, '', href('sql'));
    const { sampleSql } = await api.describe({ kind: 'TABLE', name: table });
    const kept = editor.value.trimEnd();
    editor.value = kept ? `${kept}\n\n${sampleSql}` : sampleSql;
    editor.focus();
    if (kept) editor.setSelectionRange(editor.value.length - sampleSql.length, editor.value.length);
    save();
  }
  if (table) offerSample().catch((error) => fill(result, problem(error)));

  return [
    h('header.heading', {}, h('div.title', {}, icon('sql'), h('h1', {}, 'SQL')), h('p.comment', {}, muted(`Statements run as ${session.user}, one at a time.`))),
    h('form.sql', { onsubmit, onkeydown, oninput: save }, editor,
      h('footer', {}, field('Catalog', catalog), field('Schema', schema), h('kbd', {}, 'Ctrl + Enter'), h('button.button.primary', {}, icon('play'), 'Run'))),
    result,
  ];
}
