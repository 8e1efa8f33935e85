package expr

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/levee/levee/internal/sql/expr/backtrack"
)

// A javaPattern is a regular expression that matches as Java's would, in the
// syntax that Java and RE2 share.
type javaPattern struct {
	re    *regexp.Regexp
	quick *backtrack.Program // tried first, if set
	// resumed, if set, finds a match after its text's first character, which
	// ^ and \b must see. Its first group is the match.
	resumed *regexp.Regexp
	groups  int
	ends    bool // some groups are named endGroup
	re2Gaps
}

const (
	lineEnds = `\n\r\x{85}\x{2028}\x{2029}`
	// Java's $ also matches before a final line end. RE2 cannot look ahead, so
	// here it takes that line end, and a group of this name marks where it stood.
	endGroup = "levee_end"
)

var (
	// A regexpPiece is quoted text, an escape, a class's start, a group's start with flags, or any character.
	regexpPiece = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|\z)|\\.|\[\^?\]?|\(\?[a-zA-Z-]*[:)]|&&|.`)

	// javaClasses has the escapes that RE2 reads differently, as members of a class.
	javaClasses = map[string]string{`\s`: `[:space:]`, `\S`: `[:^space:]`, `\v`: `\x0B\f` + lineEnds}
)

func compileJava(text string) (*javaPattern, error) {
	original, err := regexp.Compile(text)
	if err != nil {
		return nil, fmt.Errorf("%w (patterns have RE2's syntax)", err)
	}
	p := &javaPattern{groups: original.NumSubexp()}
	rewritten, looksBack, err := p.rewrite(text)
	if err != nil {
		return nil, err
	}
	p.quick = backtrack.Compile(rewritten)
	if p.re, err = regexp.Compile(rewritten); err == nil && looksBack {
		p.resumed, err = regexp.Compile(`\A(?s:..*?)(` + rewritten + `)`)
	}
	return p, err
}

// rewrite spells out ., $ and the classes to which Java gives another meaning.
func (p *javaPattern) rewrite(text string) (_ string, looksBack bool, _ error) {
	var out strings.Builder
	inClass, flags := false, []string{""} // those in force in each open group
	for _, piece := range regexpPiece.FindAllString(text, -1) {
		current := &flags[len(flags)-1]
		p.note(piece, *current, inClass)
		switch {
		case strings.HasPrefix(piece, `\Q`):
			piece = regexp.QuoteMeta(strings.TrimSuffix(piece[2:], `\E`))
		case inClass && (piece == "&&" || piece[0] == '['):
			return "", false, errors.New(`&& and [ in a character class are not supported; write \& or \[ for the character`)
		case javaClasses[piece] != "" && inClass:
			piece = javaClasses[piece]
		case javaClasses[piece] != "":
			piece = "[" + javaClasses[piece] + "]"
		case inClass || piece[0] == '[':
			inClass = piece != "]"
		case piece[0] == '(' && strings.Contains(piece, "U"):
			return "", false, errors.New("the flag U is not supported in a pattern")
		case piece[0] == '(' && strings.HasSuffix(piece, ")"):
			*current = withFlags(*current, piece)
		case piece[0] == '(':
			flags = append(flags, withFlags(*current, piece))
		case piece == ")" && len(flags) > 1:
			flags = flags[:len(flags)-1]
		case piece == "." && !strings.Contains(*current, "s"):
			piece = "[^" + lineEnds + "]"
		case piece == "$" && !strings.Contains(*current, "m"):
			piece, p.ends = `(?:(?P<`+endGroup+`>)(?:\r\n|[`+lineEnds+`])?\z)`, true
		case piece == "^" || piece == `\A` || piece == `\b` || piece == `\B`:
			looksBack = true
		}
		out.WriteString(piece)
	}
	return out.String(), looksBack, nil
}

// withFlags applies a group's start, such as (?s-m:, to a set of letters.
func withFlags(flags, start string) string {
	on, off, _ := strings.Cut(start, "-")
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(off, r) {
			return -1
		}
		return r
	}, flags+on)
}
