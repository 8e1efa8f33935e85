package expr

import (
	"maps"
	"slices"
)

// A Caller is the principal that current_user() and is_member() describe.
type Caller struct {
	User string
	// IsMember may be called from several goroutines.
	IsMember func(group string) bool
}

// callerFunctions need [Options.Caller], and namespaceFunctions [Options.Namespace].
var callerFunctions, namespaceFunctions map[string]function

func init() { // the tables refer to the binder, which refers to them
	user := aboutCaller(0, func(b *binder, c Caller, _ []*node) *node { return b.volatile(stringType, c.User) })
	member := aboutCaller(1, (*binder).membership)
	callerFunctions = map[string]function{"current_user": user, "session_user": user, "user": user, "is_member": member, "is_account_group_member": member}

	part := func(i int) function {
		return function{0, 0, func(b *binder, _ []*node) *node { return b.volatile(stringType, b.opts.Namespace[i]) }}
	}
	namespaceFunctions = map[string]function{"current_catalog": part(0), "current_schema": part(1), "current_database": part(1)}
}

// DescribesCaller reports whether a name in lower case is current_user or its like.
func DescribesCaller(name string) bool { return callerFunctions[name].bind != nil }

// SessionFunctions lists the functions that describe the caller or the namespace.
func SessionFunctions() []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(callerFunctions)), maps.Keys(namespaceFunctions))
}

func aboutCaller(parameters int, bind func(*binder, Caller, []*node) *node) function {
	return function{parameters, parameters, func(b *binder, args []*node) *node {
		c, err := b.opts.Caller()
		if err != nil {
			return b.fail("%s: %w", b.at.Text, err)
		}
		return bind(b, c, args)
	}}
}

// membership is false for a name that is no group's, and NULL for NULL.
func (b *binder) membership(c Caller, args []*node) *node {
	group := b.coerce(args[0], stringType)
	return b.add(&node{op: opCall, typ: booleanType, kernel: pure1(c.IsMember), args: []*node{group}, volatile: true})
}
