package expr

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"
	"unicode/utf8"
)

// A javaPattern is a regular expression that matches as Java's would, in the
// syntax that Java and RE2 share.
type javaPattern struct {
	re *regexp.Regexp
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

// find gives the offsets of the first match at or after an offset and of its groups, or nil.
func (p *javaPattern) find(s string, from int) []int {
	var found []int
	if from == 0 || p.resumed == nil {
		found = p.re.FindStringSubmatchIndex(s[from:])
	} else {
		_, size := utf8.DecodeLastRuneInString(s[:from])
		from -= size
		found = p.resumed.FindStringSubmatchIndex(s[from:])
		found = found[min(2, len(found)):]
	}
	if len(found) == 0 {
		return nil
	}
	end, match := found[1], found[:0]
	for i, name := range p.re.SubexpNames() {
		if name != endGroup || !p.ends {
			match = append(match, found[2*i], found[2*i+1])
		} else if found[2*i] >= 0 {
			end = min(end, found[2*i])
		}
	}
	for i, offset := range match {
		if offset >= 0 {
			match[i] = min(offset, end) + from
		}
	}
	return match
}

// all gives each match. Unlike in package regexp, an empty one may follow another at once.
func (p *javaPattern) all(s string) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		for from := 0; from <= len(s); {
			match := p.find(s, from)
			if match == nil || !yield(match) {
				return
			}
			if from = match[1]; from == match[0] {
				_, size := utf8.DecodeRuneInString(s[from:])
				from += max(size, 1)
			}
		}
	}
}

// group gives the text of a match's group, which is empty if it took no part.
func (p *javaPattern) group(s string, match []int, group int64) (string, error) {
	if group < 0 || group > int64(p.groups) {
		return "", fmt.Errorf("the pattern has no group %d", group)
	}
	if match[2*group] < 0 {
		return "", nil
	}
	return s[match[2*group]:match[2*group+1]], nil
}

// split gives at most limit pieces, if that is positive.
func (p *javaPattern) split(s string, limit int64) (pieces []string) {
	done := 0
	for match := range p.all(s) {
		if int64(len(pieces)+1) == limit || p.re.String() == "" && match[0] == len(s) {
			break
		}
		if match[1] > 0 {
			pieces, done = append(pieces, s[done:match[0]]), match[1]
		}
	}
	return append(pieces, s[done:])
}
