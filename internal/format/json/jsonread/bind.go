package jsonread

import (
	"bytes"
	"encoding/base64"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types/textconv"
)

// bind adds the value of token i to n.
func (r *Reader) bind(n *node, i int32) {
	switch tok := &r.tokens[i]; {
	case tok.kind == KindNull || tok.spoiled:
		r.cells += n.width
		n.addNull(i)
	case n.converter != nil:
		r.bindPrimitive(n, i)
	case n.id == arrow.STRUCT && tok.kind == KindObject:
		r.bindStruct(n, i)
	case n.id == arrow.LIST && tok.kind == KindArray, n.id == arrow.MAP && tok.kind == KindObject:
		r.bindItems(n, i)
	default:
		r.refuse(n, i, "it is "+kindNames[tok.kind])
	}
}

func (r *Reader) refuse(n *node, i int32, reason string) {
	r.faults = append(r.faults, fault{token: i, misfit: n.Type, reason: reason})
	r.cells += n.width
	n.addNull(i)
}

func (r *Reader) bindStruct(n *node, i int32) {
	row, found, number, tokens := len(n.origins), 0, noKey, r.tokens
	n.origins = append(n.origins, i)
	r.cells += n.width
	for key, end := i+1, tokens[i].next; key < end; key = tokens[key+1].next {
		value := key + 1
		tok := &tokens[value]
		if number = n.keys.find(r.scalar(key), number); number == noKey {
			r.passUnknown(n, value)
			continue
		}
		switch part := n.parts[number]; {
		case len(part.origins) > row:
			r.faults = append(r.faults,
				fault{token: part.origins[row], reason: reasonRepeated, needsValue: !part.Nullable},
				fault{token: value, reason: reasonRepeated})
			continue
		case part.verbatim>>tok.kind&1 != 0 && !tok.escaped && !tok.spoiled:
			part.origins = append(part.origins, value)
			part.spans = append(part.spans, textconv.Span{Start: tok.start, End: tok.end})
		default:
			r.bind(part, value)
		}
		found++
	}
	if found < len(n.parts) {
		n.addAbsent(i)
	}
}

// passUnknown deals with the value of a key that n has no part for.
func (r *Reader) passUnknown(n *node, value int32) {
	if !r.tokens[value].spoiled && (!r.cfg.SkipUnknown || n != r.root) && (!r.cfg.DropEmpty || !r.isEmpty(value)) {
		r.faults = append(r.faults, fault{token: value, reason: reasonUnknown})
	}
}

// bindItems adds a list or a map.
func (r *Reader) bindItems(n *node, i int32) {
	for item := i + 1; item < r.tokens[i].next && r.cells <= cellLimit; {
		for _, part := range n.parts {
			r.bind(part, item)
			item = r.tokens[item].next
			r.cells++
		}
	}
	n.origins, n.offsets = append(n.origins, i), append(n.offsets, int32(len(n.parts[0].origins)))
}

func verbatimKinds(id arrow.Type, f textconv.Format) uint8 {
	const text, integers, reals = 1 << KindString, 1 << KindInteger, 1 << KindReal
	var quoted uint8
	if !f.Inferred { // inference makes text of a column that mixes strings with other values
		quoted = text
	}
	switch {
	case id == arrow.STRING:
		return text | integers | reals | 1<<KindBoolean
	case id == arrow.BINARY:
		return 0
	case id == arrow.BOOL:
		return quoted | 1<<KindBoolean | integers
	case id == arrow.DATE32 && f.DateFormat != "" && !f.Inferred, id == arrow.TIMESTAMP && f.TimestampFormat != "" && !f.Inferred:
		return text | integers
	case id == arrow.DATE32 || id == arrow.TIMESTAMP:
		return text
	case arrow.IsInteger(id) || f.Locale != "":
		return quoted | integers
	}
	return quoted | integers | reals
}

func (r *Reader) bindPrimitive(n *node, i int32) {
	tok, start := r.tokens[i], len(r.values)
	switch taken := n.verbatim>>tok.kind&1 != 0; {
	case taken && !tok.escaped:
		n.origins, n.spans = append(n.origins, i), append(n.spans, textconv.Span{Start: tok.start, End: tok.end})
		return
	case taken:
		r.values = appendUnescaped(r.values, r.raw(i))
	case n.id == arrow.STRING:
		r.values = r.appendJSON(r.values, i, false)
	case n.id == arrow.BINARY && tok.kind == KindString:
		var err error
		if r.values, err = base64.StdEncoding.AppendDecode(r.values, r.scalar(i)); err != nil {
			r.refuse(n, i, "it is not Base64")
			return
		}
	case tok.kind == KindReal && (arrow.IsInteger(n.id) || arrow.IsFloating(n.id) || arrow.IsDecimal(n.id)):
		r.values = appendWithoutPoint(r.values, r.raw(i))
	case tok.kind == KindString && n.inferred:
		r.refuse(n, i, "it is a string: "+textconv.ErrAltered.Error())
		return
	default:
		r.refuse(n, i, "it is "+kindNames[tok.kind])
		return
	}
	n.origins, n.spans = append(n.origins, i), append(n.spans, r.spanFrom(start))
}

func (r *Reader) spanFrom(start int) textconv.Span {
	return textconv.Span{Start: uint32(start), End: uint32(len(r.values))}
}

// appendWithoutPoint spells 1.250 as 1250e-3. In JSON the point is always a
// decimal mark, and this way no locale can take it for another.
func appendWithoutPoint(dst, number []byte) []byte {
	mantissa, exponent := splitExponent(number)
	whole, fraction, ok := bytes.Cut(mantissa, []byte("."))
	if !ok {
		return append(dst, number...)
	}
	if whole[0] == '-' {
		dst, whole = append(dst, '-'), whole[1:]
	}
	exponent -= int64(len(fraction))
	if whole = bytes.TrimLeft(whole, "0"); len(whole) == 0 {
		for len(fraction) > 1 && fraction[0] == '0' {
			fraction = fraction[1:]
		}
	}
	return strconv.AppendInt(append(append(append(dst, whole...), fraction...), 'e'), exponent, 10)
}

func splitExponent(number []byte) (mantissa []byte, exponent int64) {
	i := bytes.IndexAny(number, "eE")
	if i < 0 {
		return number, 0
	}
	exponent, _ = strconv.ParseInt(string(number[i+1:]), 10, 32) // saturates far beyond any type's range
	return number[:i], exponent
}
