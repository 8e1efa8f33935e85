// Package compat has only tests. They hold today's code to the two promises of
// docs/compatibility.md: what the released docs show still builds and runs, and what
// each version of the formats stored still opens.
package compat
