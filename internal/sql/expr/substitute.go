package expr

import "github.com/apache/arrow-go/v18/arrow"

// Substitute gives a term in which each leaf has made way for a term of its type. The
// result is nil if that for any leaf is, or if it would be nested too deeply.
func (t *Term) Substitute(replace func(leaf *Term) *Term) *Term {
	done := map[*node]*node{}
	var visit func(n *node) *node
	visit = func(n *node) *node {
		switch {
		case done[n] != nil:
		case n.leaf != nil:
			if by := replace((*Term)(n)); by != nil && arrow.TypeEqual(by.typ, n.typ) {
				done[n] = (*node)(by)
			}
		default:
			copied := *n
			copied.args = make([]*node, len(n.args))
			for i, arg := range n.args {
				if copied.args[i] = visit(arg); copied.args[i] == nil || copied.args[i].height >= maxHeight {
					return nil
				}
				copied.height = max(copied.height, copied.args[i].height+1)
			}
			done[n] = &copied
		}
		return done[n]
	}
	return (*Term)(visit((*node)(t)))
}
