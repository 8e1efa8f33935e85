import * as api from './api.js';
import { h } from './dom.js';
import { policiesOf, policySection, tagBadges } from './policies.js';
import { load } from './states.js';
import { badge, code, facts, muted, objectLink, principal, section, time } from './widgets.js';

const when = (at, by) => [time(at), by && [muted(' by '), by]];
const tags = (names) => names && h('div.tags', {}, names.map((name) => badge(name)));

function pairs(title, values = {}) {
  const entries = Object.entries(values);
  return entries.length > 0 && section(title, facts(entries.map(([key, value]) => [key, code(value)])));
}

function about(object) {
  const locationLabel = { TABLE: 'Location', 'EXTERNAL LOCATION': 'URL' }[object.kind] ?? 'Managed storage';
  return facts([
    ['Full name', object.name && code(object.name)],
    ['Owner', principal(object.owner)],
    ['Tags', object.tags && h('div.tags', {}, tagBadges(object.tags))],
    ['Type', object.credentialType],
    ['Format', object.format],
    [locationLabel, object.location && code(object.location)],
    ['Credential', object.credentialName && objectLink({ kind: 'STORAGE CREDENTIAL', name: object.credentialName })],
    ['Created', when(object.createdAt, object.createdBy)],
    ['Updated', when(object.updatedAt, object.updatedBy)],
    ['ID', code(object.id)],
  ]);
}

async function fromLog(name) {
  const log = await api.detail(name);
  return [
    section('Delta log', facts([
      ['Version', log.version],
      ['Partitioned by', tags(log.partitionBy)],
      ['Clustered by', tags(log.clusterBy)],
      ['Protocol', `Reader ${log.readerVersion}, writer ${log.writerVersion}`],
      ['Features', tags(log.features)],
    ])),
    pairs('Properties', log.properties),
  ];
}

export const detailsTab = (object) => [
  about(object),
  object.viewSql && section('Definition', h('pre.source', {}, object.viewSql)),
  policySection(policiesOf(object)),
  pairs('Options', object.options),
  object.format === 'delta' && object.may.SELECT && load(() => fromLog(object.name)),
];
