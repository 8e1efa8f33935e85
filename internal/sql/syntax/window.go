package syntax

import "strings"

// A windowUse is an OVER that names a window, which is defined later in the text.
type windowUse struct {
	window *Window // to fill in
	name   string
}

// callClauses takes what may follow a call's arguments.
func (p *Parser) callClauses(call *Node) {
	if p.Accept("within", "group") {
		p.Expect("(", "order", "by")
		call.WithinGroup = Separated(p, (*Parser).sortItem)
		p.Expect(")")
	}
	if p.Accept("filter", "(") {
		p.Expect("where")
		call.Filter = p.Expr()
		p.Expect(")")
	}
	p.nullTreatment(call)
	if p.Accept("over") {
		call.Over = &Window{Offset: p.token.Start}
		if name, named := p.window(call.Over); named {
			p.level.windows = append(p.level.windows, windowUse{call.Over, name})
			if p.nesting == 0 {
				p.resolveWindows(nil)
			}
		}
	}
	p.raise(call, call.Children()...)
}

func (p *Parser) nullTreatment(call *Node) {
	if call.Nulls == "" && (p.At("ignore", "nulls") || p.At("respect", "nulls")) {
		call.Nulls = strings.ToLower(p.Next().Text)
		p.Next()
	}
}

// window takes a specification into w, or else the name of one.
func (p *Parser) window(w *Window) (name string, named bool) {
	if !p.Accept("(") {
		return p.Name(), true
	}
	defer p.Expect(")")
	if p.AtName() && p.after(p.token).Is(")") {
		return p.Name(), true
	}
	if p.Accept("partition", "by") || p.Accept("distribute", "by") {
		w.PartitionBy = p.list()
	}
	if p.Accept("order", "by") || p.Accept("sort", "by") {
		w.OrderBy = Separated(p, (*Parser).sortItem)
	}
	if p.token.isAny("rows", "range") {
		w.Frame = p.frame()
	}
	if p.token.isAny("groups", "exclude") {
		p.unsupported(strings.ToUpper(p.token.Text) + " in a window")
	}
	return "", false
}

func (p *Parser) frame() *Frame {
	unit := p.Next()
	f := &Frame{Offset: unit.Start, Range: unit.Is("range"), To: Bound{Kind: CurrentRow}}
	between := p.Accept("between")
	if f.From = p.bound(); between {
		p.Expect("and")
		f.To = p.bound()
	}
	if f.From.Kind == UnboundedFollowing || f.To.Kind == UnboundedPreceding {
		p.Fail(f.Offset, "this frame ends before it starts")
	}
	return f
}

func (p *Parser) bound() Bound {
	switch {
	case p.Accept("unbounded", "preceding"):
		return Bound{Kind: UnboundedPreceding}
	case p.Accept("unbounded", "following"):
		return Bound{Kind: UnboundedFollowing}
	case p.Accept("current", "row"):
		return Bound{Kind: CurrentRow}
	}
	distance := p.expr(compareLevel)
	if p.Accept("preceding") {
		return Bound{Preceding, distance}
	}
	if !p.Accept("following") {
		p.Want("PRECEDING or FOLLOWING")
	}
	return Bound{Following, distance}
}

// windowClause takes WINDOW and gives its definitions by folded name, or returns nil.
func (p *Parser) windowClause() map[string]*Window {
	if !p.Accept("window") {
		return nil
	}
	windows, uses := map[string]*Window{}, len(p.level.windows)
	for more := true; more; more = p.Accept(",") {
		w := &Window{Offset: p.token.Start}
		name := p.Name()
		if windows[strings.ToLower(name)] != nil {
			p.Fail(w.Offset, "WINDOW defines %s twice", QuoteName(name))
		}
		p.Expect("as")
		if other, named := p.window(w); named {
			p.define(windowUse{w, other}, windows)
		}
		windows[strings.ToLower(name)] = w
	}
	if len(p.level.windows) > uses { // it could contain itself
		p.Fail(p.level.windows[uses].window.Offset, "a window's definition cannot use a named window")
	}
	return windows
}

func (p *Parser) resolveWindows(windows map[string]*Window) {
	for _, use := range p.level.windows {
		p.define(use, windows)
	}
	p.level.windows = nil
}

func (p *Parser) define(use windowUse, windows map[string]*Window) {
	at, definition := use.window.Offset, windows[strings.ToLower(use.name)]
	if definition == nil {
		p.Fail(at, "unknown window %s", QuoteName(use.name))
	} else if p.err == nil && p.share(at, "a named window", 1, definition.expressions()...) {
		*use.window = *definition
		use.window.Offset = at
	}
}
