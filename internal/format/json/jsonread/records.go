package jsonread

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/internal/types/textconv"
)

// Dialect says how records are written.
type Dialect struct {
	Syntax
	// Separator may stand between records, and then ends a broken one in place of a line end.
	Separator string
	// MultiLine says that a line end tells nothing of where a broken record ends.
	MultiLine bool
}

// A record is an object, or text that should have been one.
type record struct {
	start, end int
	root       int32   // its first token; if it is malformed, an object without keys
	malformed  problem // why it cannot be read at all
}

// place is where a scanner is in the file's outermost structure.
type place uint8

const (
	atTop place = iota
	beforeElement
	afterElement
)

const (
	blockBytes = 256 << 10
	// lookahead is the furthest that the parser looks beyond the place it reports.
	lookahead = 16
)

var (
	byteOrderMark = []byte("\uFEFF")
	errBlockEnd   = errors.New("jsonread: the block has no more whole records")
)

// A scanner finds and parses the records of a stream, a block at a time.
type scanner struct {
	tape
	dialect  Dialect
	tolerant bool // a malformed record is returned as one, if its end can be found

	src   io.Reader
	eof   bool
	limit int64
	base  int64 // the offset of the block in the stream
	pos   int
	place place

	counted int   // how far into the block lines reaches
	lines   int64 // line ends so far
}

func (s *scanner) reset(src io.Reader, limit int64, dialect Dialect, tolerant bool) {
	*s = scanner{tape: s.tape, dialect: dialect, tolerant: tolerant, src: src, limit: limit}
	s.Syntax, s.size = dialect.Syntax, 0
}

// refill starts a new block at s.pos, which ends the life of all records and tokens.
func (s *scanner) refill() error {
	s.lineAt(s.pos)
	rest := s.text[s.pos:s.size]
	s.base, s.pos, s.counted, s.tokens = s.base+int64(s.pos), 0, 0, s.tokens[:0]
	want := min(max(blockBytes, 2*len(rest)), MaxRecordBytes+blockBytes)
	// The spare half is for the values that a Reader has to spell anew.
	s.text = append(slices.Grow(s.text[:0], 2*(want+textconv.Padding)), rest...)[:want+textconv.Padding]
	for s.size = len(rest); s.size < want && !s.eof; {
		n, err := s.src.Read(s.text[s.size:want])
		if s.size, s.eof = s.size+n, errors.Is(err, io.EOF); err != nil && !s.eof {
			return err
		}
	}
	s.text = s.text[:s.size+textconv.Padding]
	clear(s.text[s.size:])
	s.checkText()
	return nil
}

// Position returns the bytes and the lines of the source that have been passed.
func (s *scanner) Position() (bytes, lines int64) {
	if s.pos >= len(s.text) {
		return 0, 0
	}
	return s.base + int64(s.pos), s.lineAt(s.pos) - 1
}

// lineAt returns the line of a place in the block. It is quickest near the last one.
func (s *scanner) lineAt(at int) int64 {
	if at < s.counted {
		s.lines -= s.lineEnds(at, s.counted)
	} else {
		s.lines += s.lineEnds(s.counted, at)
	}
	s.counted = at
	return s.lines + 1
}

func (s *scanner) lineEnds(from, to int) int64 {
	n := bytes.Count(s.text[from:to], []byte("\n"))
	if returns := bytes.Count(s.text[from:to], []byte("\r")); returns > 0 {
		n += returns - bytes.Count(s.text[from:to+1], []byte("\r\n"))
	}
	return int64(n)
}

func (s *scanner) errorAt(p problem) error {
	return &badrow.RowError{Line: s.lineAt(p.at), Reason: p.reason}
}

// unsure reports whether text beyond the block could change what was found at a place.
func (s *scanner) unsure(at int) bool {
	return !s.eof && at+lookahead+len(s.dialect.Separator) >= s.size
}

// needMore asks for a block that holds more of what starts at s.pos.
func (s *scanner) needMore() error {
	if s.size-s.pos >= MaxRecordBytes+blockBytes {
		return s.errorAt(problem{s.pos, reasonSize})
	}
	return errBlockEnd
}

// next returns the next record, or errBlockEnd, io.EOF or a *RowError.
func (s *scanner) next() (record, error) {
	if err := s.seek(); err != nil {
		return record{}, err
	}
	rec := record{start: s.pos, root: int32(len(s.tokens))}
	s.flaw, s.commented = problem{}, false
	rec.end = s.value(s.pos, 0)
	if rec.end != failed && s.place == atTop {
		rec.end = s.checkRestOfLine(rec.end)
	}
	switch {
	case rec.end == failed:
		if err := s.delimitBroken(&rec); err != nil {
			return record{}, err
		}
	case s.unsure(rec.end):
		return record{}, s.needMore()
	case s.tokens[rec.root].kind != KindObject:
		rec.malformed = problem{rec.start, "a record must be an object, and this is " + kindNames[s.tokens[rec.root].kind]}
	default:
		rec.malformed = s.flaw
	}
	if rec.end-rec.start > MaxRecordBytes {
		return record{}, s.errorAt(problem{rec.start, reasonSize})
	}
	if rec.malformed.reason != "" {
		if !s.tolerant {
			return record{}, s.errorAt(rec.malformed)
		}
		s.tokens = s.tokens[:rec.root]
		s.add(KindObject, rec.start, rec.end, false)
	}
	s.pass(rec.end)
	return rec, nil
}

// pass moves to the end of a record.
func (s *scanner) pass(end int) {
	if s.pos = end; s.place == beforeElement {
		s.place = afterElement
	}
}

func (s *scanner) pastLimit(at int) bool { return s.limit >= 0 && s.base+int64(at) >= s.limit }

// seek moves s.pos to the start of a record.
func (s *scanner) seek() error {
	for {
		i := s.space(s.pos)
		if s.unsure(i) {
			for s.pos+lookahead < s.size && isSpace(s.text[s.pos]) {
				s.pos++
			}
			return s.needMore()
		}
		if i > s.size {
			return s.errorAt(problem{s.pos, "a comment is never closed"})
		}
		s.pos = i
		if found, err := s.step(); found || err != nil {
			return err
		}
	}
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// step passes one mark that stands between records, unless a record starts at s.pos.
func (s *scanner) step() (found bool, err error) {
	switch c := s.text[s.pos]; {
	case s.place == atTop:
		return s.stepAtTop()
	case s.pos == s.size:
		return false, s.errorAt(problem{s.pos, "the file ends before its array is closed"})
	case s.place == beforeElement && c == ']':
		return false, s.errorAt(problem{s.pos, reasonLastComma})
	case s.place == beforeElement:
		return true, nil
	case c == ',':
		s.place = beforeElement
	case c == ']':
		s.place = atTop
	default:
		s.unexpected(s.pos, "a comma or ]")
		return false, s.errorAt(s.broken)
	}
	s.pos++
	return false, nil
}

func (s *scanner) stepAtTop() (found bool, err error) {
	switch rest := s.text[s.pos:s.size]; {
	case len(rest) == 0 || s.pastLimit(s.pos):
		return false, io.EOF
	case s.base == 0 && s.pos == 0 && (rest[0] >= 0xFE || bytes.IndexByte(rest[:min(2, len(rest))], 0) >= 0):
		return false, s.errorAt(problem{0, reasonEncoding}) // UTF-16: no mode should skip every line
	case s.separatorAt(s.pos):
		s.pos += len(s.dialect.Separator)
	case rest[0] == '[':
		switch first := s.space(s.pos + 1); {
		case s.unsure(first):
			return false, s.needMore()
		case s.text[first] == '{':
			s.pos, s.place = first, beforeElement
		case s.text[first] == ']':
			s.pos = first + 1
		default:
			return true, nil
		}
	case rest[0] != '{' && bytes.HasPrefix(rest, byteOrderMark): // also where files were joined
		s.pos += len(byteOrderMark)
	default:
		return true, nil
	}
	return false, nil
}

func (s *scanner) separatorAt(i int) bool {
	return s.dialect.Separator != "" && bytes.HasPrefix(s.text[i:], []byte(s.dialect.Separator))
}
