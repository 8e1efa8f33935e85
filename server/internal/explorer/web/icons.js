import { svg } from './dom.js';

const box = 'M4 2.5h8a1.5 1.5 0 0 1 1.5 1.5v8a1.5 1.5 0 0 1-1.5 1.5H4A1.5 1.5 0 0 1 2.5 12V4A1.5 1.5 0 0 1 4 2.5z';
const ring = 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2z';
const eye = 'M1.5 8Q4 3.5 8 3.5T14.5 8Q12 12.5 8 12.5T1.5 8z';

// Strokes on a grid of 16 by 16.
const paths = {
  metastore: 'M8 2l6 3-6 3-6-3zM2 8l6 3 6-3M2 11l6 3 6-3',
  catalog: 'M3.5 12.5V3.5A1.5 1.5 0 0 1 5 2h7.5v12H5a1.5 1.5 0 0 1 0-3h7.5M6.5 5h3',
  schema: 'M3 4c0-2.6 10-2.6 10 0S3 6.6 3 4v8c0 2.6 10 2.6 10 0V4M3 8c0 2.6 10 2.6 10 0',
  table: `${box}M2.5 6.5h11M6.5 6.5v7`,
  view: `${eye}M8 6.2a1.8 1.8 0 1 0 0 3.6 1.8 1.8 0 0 0 0-3.6z`,
  hidden: `${eye}M3 13.5l10-11`,
  function: 'M12 2.5c-5.5-1-2.5 12-8 11M5 7h6',
  credential: 'M5 8a3 3 0 1 0 0 6 3 3 0 0 0 0-6zM7.2 8.8L13.5 2.5M11.5 4.5l2 2',
  location: 'M2 4a1 1 0 0 1 1-1h3l1.5 2H13a1 1 0 0 1 1 1v6a1 1 0 0 1-1 1H3a1 1 0 0 1-1-1z',
  sql: 'M3 4.5L6.5 8 3 11.5M8.5 12H13',
  user: 'M8 2.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM3 13.5c.5-4.5 9.5-4.5 10 0',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.5 10.5l3 3',
  lock: 'M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2',
  theme: `${ring}M8 2v12M8 5h5M8 8h6M8 11h5`,
  alert: `${ring}M8 5v3.5M8 11v.01`,
  chevron: 'M6 4l4 4-4 4',
  plus: 'M8 3v10M3 8h10',
  minus: 'M3 8h10',
  fit: 'M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10',
  edit: 'M2.5 13.5l.7-3.2 7.8-7.8 2.5 2.5-7.8 7.8zM9.5 4L12 6.5',
  refresh: 'M13.3 9.5A5.5 5.5 0 1 1 13 5.7M13.5 2.5V6H10',
  check: 'M3 8.5l3.5 3.5L13 4.5',
  cross: 'M4 4l8 8M12 4l-8 8',
  play: 'M4.5 3l8 5-8 5z',
};

export const icon = (name) =>
  svg('svg', { class: `icon icon-${name}`, viewBox: '0 0 16 16', 'aria-hidden': 'true' }, svg('path', { d: paths[name] }));
