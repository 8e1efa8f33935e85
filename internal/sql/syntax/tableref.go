package syntax

import (
	"slices"
	"strings"
	"time"

	"github.com/levee/levee/internal/types"
)

var fileFormats = []string{"delta", "parquet", "csv", "json", "text", "avro", "orc", "binaryfile"}

// Path reports whether the name is format.`path`: a file format, which it gives
// in lower case, and a second part with a slash or backslash, as no table's name has.
func (t *TableRef) Path() (format, path string, ok bool) {
	if len(t.Name) != 2 || !strings.ContainsAny(t.Name[1], `/\`) {
		return "", "", false
	}
	if format = strings.ToLower(t.Name[0]); !slices.Contains(fileFormats, format) {
		return "", "", false
	}
	return format, t.Name[1], true
}

// TableRef takes a table's name and the version to read, but no alias.
func (p *Parser) TableRef() *TableRef {
	t := &TableRef{Span: Span{Start: p.token.Start}}
	if p.At("identifier", "(") {
		p.unsupported("IDENTIFIER(…)")
	}
	if t.Name = p.Path(); p.seen != nil {
		p.seen.Tables = append(p.seen.Tables, t.Name)
	}
	switch {
	case p.Accept("@"):
		p.versionSuffix(t)
	case p.acceptAsOf("version", "system_version"):
		t.Version = p.primary()
		if kind := t.Version.Kind; kind != Number && kind != String && kind != Parameter {
			p.Fail(t.Version.Offset, "VERSION AS OF takes a number")
		}
	case p.acceptAsOf("timestamp", "system_time"):
		t.Timestamp = p.expr(compareLevel)
	}
	t.End = p.taken
	return t
}

func (p *Parser) acceptAsOf(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return p.Accept(word, "as", "of") || p.Accept("for", word, "as", "of")
	})
}

// versionSuffix reads the v3 or yyyyMMddHHmmssSSS after an @.
func (p *Parser) versionSuffix(t *TableRef) {
	token := p.Next()
	text := token.Text
	if token.Kind == WordToken && len(text) > 1 && text[0]|0x20 == 'v' && skipDigits(text, 1) == len(text) {
		t.Version = p.node(Number, token.Start, text[1:])
		return
	}
	if token.Kind == NumberToken && len(text) == len("yyyyMMddHHmmssSSS") {
		if at, err := time.Parse("20060102150405.000", text[:14]+"."+text[14:]); err == nil {
			t.Timestamp = p.node(Typed, token.Start, at.Format("2006-01-02 15:04:05.000"))
			t.Timestamp.Type = types.Timestamp
			return
		}
	}
	p.Fail(token.Start, "@ takes a version, as in @v3, or a time as yyyyMMddHHmmssSSS")
}

// unsupported fails at the next token, which starts the construct named.
func (p *Parser) unsupported(what string) { p.Fail(p.token.Start, "%s is not supported", what) }
