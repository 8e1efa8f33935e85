package types

import "github.com/apache/arrow-go/v18/arrow"

// InferredKey marks a column or a struct's field whose type a load inferred. On
// an array or a map it speaks of the values within, since the log has no
// metadata for those.
const InferredKey = "levee.inferred"

// IsInferred reports whether f has the mark.
func IsInferred(f arrow.Field) bool { return f.Metadata.FindKey(InferredKey) >= 0 }

// SetInferred gives or takes the mark wherever it means something: at every
// depth of f, and on all types but text.
func SetInferred(f arrow.Field, inferred bool) arrow.Field {
	var markable bool
	if f.Type, markable = setInferredWithin(f.Type, inferred); IsInferred(f) == (inferred && markable) {
		return f
	}
	metadata := f.Metadata.ToMap()
	if delete(metadata, InferredKey); inferred && markable {
		metadata[InferredKey] = "true"
	}
	f.Metadata = arrow.MetadataFrom(metadata)
	return f
}

func setInferredWithin(t arrow.DataType, inferred bool) (_ arrow.DataType, markable bool) {
	switch t := t.(type) {
	case *arrow.StructType:
		fields := t.Fields()
		for i, f := range fields {
			fields[i] = SetInferred(f, inferred)
		}
		return arrow.StructOf(fields...), false
	case *arrow.MapType:
		value := t.ItemField()
		value.Type, markable = setInferredWithin(value.Type, inferred)
		return arrow.MapOfFields(t.KeyField(), value), markable
	case *arrow.ListType:
		element := t.ElemField()
		element.Type, markable = setInferredWithin(element.Type, inferred)
		return arrow.ListOfField(element), markable
	}
	return t, !arrow.IsBaseBinary(t.ID()) && t.ID() != arrow.NULL
}
