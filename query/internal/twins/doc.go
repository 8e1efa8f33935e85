// Package twins has only a test: that a caller cannot tell apart two tables which differ
// only in what row filters, masks or a view hide from that caller.
//
// Two lakes have such tables under one name. Random operations run on both, through Go or
// through SQL, and must give the same results, errors and logs. A third lake has the visible
// rows in a table without policies. It says what the result is, and what the twins then store.
//
// LEVEE_TWINS=n runs n seeds in place of the usual few.
package twins
