// Package compat has only tests, and the records that hold each release to the
// promises of those before it: api.txt, commands.txt and routes.txt, and in
// testdata what each version of the stored formats wrote. docs/compatibility.md
// says how to add to them.
package compat
