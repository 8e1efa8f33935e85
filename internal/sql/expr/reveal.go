package expr

import "slices"

// lossy are the functions that give a part or a digest of one argument, if the others are constants.
var lossy = []string{
	"md5", "sha1", "sha2", "crc32", "hash", "xxhash64", "mask", "length",
	"left", "right", "substring", "substring_index", "split_part",
	"date_trunc", "trunc", "year", "quarter", "month", "round", "floor", "ceil",
}

// Reveals lists the columns whose whole values may reach the result in some row, as they are or in
// another spelling. Where it cannot tell, it lists them.
func (e *Expr) Reveals() (columns []int) {
	seen := map[*node]bool{}
	var visit func(n *node)
	visit = func(n *node) {
		if seen[n] || n.isTest() || n.isLossy() {
			return
		}
		if seen[n] = true; n.op == opColumn {
			columns = append(columns, n.column.Index)
		}
		for i, arg := range n.args {
			if isCondition := n.op == opCase && i%2 == 0 && i < len(n.args)-1; !isCondition {
				visit(arg)
			}
		}
	}
	visit(e.root)
	return columns
}

func (n *node) isTest() bool {
	return isBoolean(n.typ) && len(n.args) > 0 && !slices.ContainsFunc(n.args, func(arg *node) bool { return isBoolean(arg.typ) })
}

func (n *node) isLossy() bool {
	varying := slices.DeleteFunc(slices.Clone(n.args), func(arg *node) bool { return arg.op == opConstant })
	return len(varying) == 1 && slices.Contains(lossy, n.name)
}
