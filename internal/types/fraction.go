package types

import "github.com/apache/arrow-go/v18/arrow"

// fractionKey marks a source's column that is read as text, and parsed later. It is never stored.
const fractionKey = "levee.fraction"

// HoldsFractions reports whether the values of f are, or will be, read with a decimal mark.
func HoldsFractions(f arrow.Field) bool {
	return arrow.IsFloating(f.Type.ID()) || arrow.IsDecimal(f.Type.ID()) || f.Metadata.FindKey(fractionKey) >= 0
}

// FractionText returns f as a column of text for which [HoldsFractions] is true.
func FractionText(f arrow.Field) arrow.Field {
	f.Type, f.Metadata = arrow.BinaryTypes.String, arrow.MetadataFrom(map[string]string{fractionKey: "true"})
	return f
}
