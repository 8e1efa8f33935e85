package metastore

import (
	"slices"
	"strings"

	"github.com/levee/levee/internal/sql/syntax"
)

// A condition is a test of the tags of a table or a column. It is stored as this tree.
type condition struct {
	// Op is AND, OR, NOT, TRUE or FALSE, or empty for a test of Key, and of Value if that is set.
	Op       string      `json:"op,omitempty"`
	Operands []condition `json:"operands,omitempty"`
	Key      string      `json:"key,omitempty"`
	Value    *string     `json:"value,omitempty"`
}

const (
	maxConditionDepth  = 32
	maxConditionLength = 4000
)

// TakeCondition takes the condition of a [TagPolicy] from a statement, and gives it as SQL.
func TakeCondition(p *syntax.Parser) string { return takeJoined(p, "OR", 0).String() }

// parseWhole reads a part of a TagPolicy.
func parseWhole[T any](what, text string, take func(*syntax.Parser) T) (parsed T, _ error) {
	if len(text) > maxConditionLength {
		return parsed, Invalidf("a policy's %s has at most %d bytes", what, maxConditionLength)
	}
	p := syntax.NewParser(text)
	if parsed = take(p); !p.AtEnd() {
		p.Want("the end of the " + what)
	}
	if err := p.Err(); err != nil {
		return parsed, Invalidf("the %s %.100q: %v", what, text, err)
	}
	return parsed, nil
}

func parseCondition(text string) (*condition, error) {
	return parseWhole("condition", text, func(p *syntax.Parser) *condition { return new(takeJoined(p, "OR", 0)) })
}

// takeJoined takes operands with op between them. AND binds tighter than OR.
func takeJoined(p *syntax.Parser, op string, depth int) condition {
	var operands []condition
	for more := true; more; more = p.Accept(strings.ToLower(op)) {
		if op == "OR" {
			operands = append(operands, takeJoined(p, "AND", depth))
		} else {
			operands = append(operands, takeTest(p, depth))
		}
	}
	if len(operands) == 1 {
		return operands[0]
	}
	return condition{Op: op, Operands: operands}
}

func takeTest(p *syntax.Parser, depth int) (c condition) {
	switch start := p.Peek().Start; {
	case depth > maxConditionDepth:
		p.Fail(start, "a condition nests at most %d deep", maxConditionDepth)
	case p.Accept("not"):
		c = condition{Op: "NOT", Operands: []condition{takeTest(p, depth+1)}}
	case p.Accept("("):
		c = takeJoined(p, "OR", depth+1)
		p.Expect(")")
	case p.Accept("true"):
		c.Op = "TRUE"
	case p.Accept("false"):
		c.Op = "FALSE"
	case p.At("hastag"), p.At("has_tag"), p.At("hastagvalue"), p.At("has_tag_value"):
		hasValue := strings.HasSuffix(strings.ToLower(p.Next().Text), "value")
		p.Expect("(")
		tag := Tag{Key: p.Text()}
		if c.Key = tag.Key; hasValue {
			p.Expect(",")
			tag.Value = p.Text()
			c.Value = &tag.Value
		}
		p.Expect(")")
		if err := tag.check(); err != nil {
			p.Fail(start, "%v", err)
		}
	default:
		p.Want("hasTag('key'), hasTagValue('key', 'value') or NOT")
	}
	return c
}

func (c condition) String() string {
	operands := make([]string, len(c.Operands))
	for i, operand := range c.Operands {
		if operands[i] = operand.String(); len(operand.Operands) > 1 {
			operands[i] = "(" + operands[i] + ")"
		}
	}
	switch {
	case len(operands) > 1:
		return strings.Join(operands, " "+c.Op+" ")
	case c.Op != "":
		return strings.Join(append([]string{c.Op}, operands...), " ")
	case c.Value != nil:
		return "hasTagValue(" + syntax.QuoteString(c.Key) + ", " + syntax.QuoteString(*c.Value) + ")"
	}
	return "hasTag(" + syntax.QuoteString(c.Key) + ")"
}

func (c condition) holds(tags []Tag) bool {
	switch c.Op {
	case "":
		return slices.ContainsFunc(tags, c.finds)
	case "AND":
		return !slices.ContainsFunc(c.Operands, func(operand condition) bool { return !operand.holds(tags) })
	case "OR":
		return slices.ContainsFunc(c.Operands, func(operand condition) bool { return operand.holds(tags) })
	case "NOT":
		return !c.Operands[0].holds(tags)
	}
	return c.Op == "TRUE"
}

// finds takes a test of one key.
func (c condition) finds(t Tag) bool {
	return sameText(c.Key, t.Key) && (c.Value == nil || sameText(*c.Value, t.Value))
}

// anyTest asks about each test of a key, and tells whether NOT reverses it.
func (c condition) anyTest(negated bool, ask func(test condition, negated bool) bool) bool {
	return c.Op == "" && ask(c, negated) ||
		slices.ContainsFunc(c.Operands, func(operand condition) bool { return operand.anyTest(negated != (c.Op == "NOT"), ask) })
}

func (c condition) tests(key string) bool {
	return c.anyTest(false, func(test condition, _ bool) bool { return sameText(test.Key, key) })
}

// negates reports whether having a tag can make the condition false.
func (c condition) negates(t Tag) bool {
	return c.anyTest(false, func(test condition, negated bool) bool { return negated && test.finds(t) })
}
