package jsonread

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/format/textrows"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

// Inference says which types a [Shape] may choose.
type Inference struct {
	Timestamps bool // strings may be dates or timestamps
	Decimals   bool // numbers with a fraction are decimals, where those hold them
	OnlyText   bool // every primitive value is a string
}

// A Shape infers columns from records. A [Reader] of its columns takes every
// one of those records, and loses nothing: values of mixed types become text.
type Shape struct {
	cfg   Config
	rules Inference
	scanner
	root      pathSummary
	keyCount  int
	malformed bool
}

// A pathSummary sums up the values seen at one path.
type pathSummary struct {
	name  string
	kinds uint8 // as bits

	keys    keyIndex
	fields  []*pathSummary
	element *pathSummary

	guess        *textconv.Guess
	whole, scale int64 // the most digits before and after the point
}

// NewShape returns a Shape that has seen nothing.
func NewShape(cfg Config, rules Inference) *Shape {
	cfg.Format.Locale, cfg.Format.OnlyNumbers = "", true // only bare numbers are inferred to be numbers
	return &Shape{cfg: cfg, rules: rules}
}

// Add takes into account the records of src up to a limit, as in [Reader.Reset].
func (s *Shape) Add(src io.Reader, limit int64) error { return s.read(src, limit, math.MaxInt64) }

// Sample takes into account the records that start in the first bytes of src, even within an array.
func (s *Shape) Sample(src io.Reader, bytes int64) error { return s.read(src, -1, bytes) }

func (s *Shape) read(src io.Reader, limit, bytes int64) (err error) {
	s.reset(src, limit, s.cfg.Dialect, s.cfg.Mode != textrows.FailFast)
	for err = errBlockEnd; errors.Is(err, errBlockEnd); {
		for err = s.refill(); err == nil; {
			if s.base+int64(s.pos) >= bytes {
				return nil
			}
			err = s.addRecord()
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (s *Shape) addRecord() error {
	s.tokens = s.tokens[:0]
	rec, err := s.next()
	if err != nil {
		return err
	}
	s.malformed = s.malformed || rec.malformed.reason != ""
	if s.see(&s.root, rec.root); s.keyCount > MaxKeys {
		return s.errorAt(problem{rec.start, reasonKeys})
	}
	return nil
}

const numbers = 1<<KindInteger | 1<<KindReal

func (s *Shape) see(at *pathSummary, i int32) {
	tok := s.tokens[i]
	if tok.kind == KindNull {
		return
	}
	if at.kinds |= 1 << tok.kind; at.kinds != 1<<tok.kind && at.kinds != numbers {
		return // text, whatever else comes
	}
	switch {
	case tok.kind == KindObject:
		s.seeObject(at, i)
	case tok.kind == KindArray:
		if at.element == nil {
			at.element = &pathSummary{}
		}
		for item := i + 1; item < tok.next; item = s.tokens[item].next {
			s.see(at.element, item)
		}
	case s.rules.OnlyText || tok.kind == KindString && !s.rules.Timestamps:
	default:
		if at.guess == nil {
			at.guess = textconv.NewGuess(s.cfg.Format)
		}
		if at.guess.Add(s.scalar(i)); s.rules.Decimals && at.kinds&numbers != 0 {
			at.measure(s.raw(i))
		}
	}
}

func (s *Shape) seeObject(at *pathSummary, i int32) {
	number := noKey
	for key := i + 1; key < s.tokens[i].next && s.keyCount <= MaxKeys; key = s.tokens[key+1].next {
		number = s.field(at, s.scalar(key), number)
		s.see(at.fields[number], key+1)
	}
}

// field is keyIndex.find for a key that may be new.
func (s *Shape) field(at *pathSummary, name []byte, previous int) int {
	if number := at.keys.find(name, previous); number != noKey {
		return number
	}
	at.fields = append(at.fields, &pathSummary{name: string(name)})
	s.keyCount++
	return at.keys.add(string(name))
}

// Merge takes into account what other has seen, as records that follow those of s. It uses other up.
func (s *Shape) Merge(other *Shape) error {
	s.malformed = s.malformed || other.malformed
	if s.merge(&s.root, &other.root); s.keyCount > MaxKeys {
		return errors.New(reasonKeys)
	}
	return nil
}

func (s *Shape) merge(at, other *pathSummary) {
	at.kinds, at.whole, at.scale = at.kinds|other.kinds, max(at.whole, other.whole), max(at.scale, other.scale)
	if at.guess == nil {
		at.guess = other.guess
	} else if other.guess != nil {
		at.guess.Merge(other.guess)
	}
	for _, f := range other.fields {
		number := s.field(at, []byte(f.name), noKey)
		s.merge(at.fields[number], f)
	}
	if other.element != nil {
		at.element = cmp.Or(at.element, &pathSummary{})
		s.merge(at.element, other.element)
	}
}

const maxPrecision = 38

func (at *pathSummary) measure(number []byte) {
	mantissa, exponent := splitExponent(bytes.TrimPrefix(number, []byte("-")))
	whole, fraction, _ := bytes.Cut(mantissa, []byte("."))
	if whole[0]-'0' > 9 { // NaN or an infinity
		at.whole = maxPrecision + 1
	}
	at.whole = max(at.whole, int64(len(bytes.TrimLeft(whole, "0")))+exponent)
	at.scale = max(at.scale, int64(len(fraction))-exponent)
}

// Malformed reports whether the mode passed over a record that could not be parsed.
func (s *Shape) Malformed() bool { return s.malformed }

// Columns returns the keys in the order they were first seen. Sure is false if
// one had only nulls or empty values, and so is a string for want of evidence.
func (s *Shape) Columns() (columns []arrow.Field, sure bool) {
	sure = true
	return s.fieldsOf(&s.root, &sure), sure
}

func (s *Shape) fieldsOf(at *pathSummary, sure *bool) (fields []arrow.Field) {
	for _, f := range at.fields {
		if t := s.typeOf(f, sure); t != nil {
			fields = append(fields, arrow.Field{Name: f.name, Type: t, Nullable: true})
		}
	}
	return fields
}

// typeOf returns nil for what DropEmpty leaves out.
func (s *Shape) typeOf(at *pathSummary, sure *bool) arrow.DataType {
	switch at.kinds {
	case 0:
	case 1 << KindObject:
		if fields := s.fieldsOf(at, sure); len(fields) > 0 {
			return arrow.StructOf(fields...)
		}
	case 1 << KindArray:
		if element := s.typeOf(at.element, sure); element != nil {
			return types.ArrayOf(element)
		}
	default:
		return s.primitiveType(at)
	}
	if *sure = false; s.cfg.DropEmpty {
		return nil
	}
	return arrow.BinaryTypes.String
}

func (s *Shape) primitiveType(at *pathSummary) arrow.DataType {
	if at.guess == nil {
		return arrow.BinaryTypes.String
	}
	t, isNumber := at.guess.Type(), at.kinds&^numbers == 0
	switch id := t.ID(); {
	case isNumber && s.rules.Decimals && id != arrow.INT64 && at.whole+at.scale <= maxPrecision:
		return &arrow.Decimal128Type{Precision: int32(max(at.whole+at.scale, 1)), Scale: int32(at.scale)}
	case isNumber && (id == arrow.INT64 || id == arrow.FLOAT64),
		at.kinds == 1<<KindBoolean,
		at.kinds == 1<<KindString && (id == arrow.DATE32 || id == arrow.TIMESTAMP):
		return t
	}
	return arrow.BinaryTypes.String
}
