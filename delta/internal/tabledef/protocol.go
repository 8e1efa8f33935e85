package tabledef

import (
	"slices"

	"github.com/levee/levee/delta/internal/action"
)

// At these versions a protocol lists its features. Below them, the version
// implies them.
const (
	listingReader = 3
	listingWriter = 7
)

// baseProtocol is what Spark and delta-rs give a table with no features.
var baseProtocol = &action.Protocol{MinReaderVersion: 1, MinWriterVersion: 2}

func writerFeatures(p *action.Protocol) []string {
	if p.MinWriterVersion >= listingWriter {
		return p.WriterFeatures
	}
	var names []string
	for _, f := range Features {
		if f.writerVersion != 0 && f.writerVersion <= p.MinWriterVersion && (!f.Readers || readersKnow(p, f.Name)) {
			names = append(names, f.Name)
		}
	}
	return names
}

// Supports reports whether the protocol binds writers to a feature.
func (def *Definition) Supports(feature string) bool {
	return slices.Contains(writerFeatures(def.Protocol), feature)
}

func (def *Definition) readersKnow(feature string) bool { return readersKnow(def.Protocol, feature) }

func readersKnow(p *action.Protocol, feature string) bool {
	return p.MinReaderVersion == 2 && feature == ColumnMapping || slices.Contains(p.ReaderFeatures, feature)
}

// upgrade returns the lowest protocol that has all of p and the features. That
// is p itself if it has them already.
func upgrade(p *action.Protocol, features []Feature) *action.Protocol {
	// Features with no version go first: once the protocol lists its features,
	// a legacy one no longer drags in all those of lower versions.
	features = slices.Clone(features)
	slices.SortStableFunc(features, func(a, b Feature) int { return int(a.writerVersion - b.writerVersion) })
	for _, f := range features {
		if !slices.Contains(writerFeatures(p), f.Name) || f.Readers && !readersKnow(p, f.Name) {
			p = withFeature(*p, f)
		}
	}
	return p
}

func withFeature(p action.Protocol, f Feature) *action.Protocol {
	if f.writerVersion != 0 && p.MinWriterVersion < listingWriter {
		p.MinWriterVersion = max(p.MinWriterVersion, f.writerVersion)
	} else {
		p.WriterFeatures, p.MinWriterVersion = including(writerFeatures(&p), f.Name), listingWriter
	}
	switch {
	case !f.Readers:
	case f.Name == ColumnMapping && p.MinReaderVersion < listingReader:
		p.MinReaderVersion = 2
	default:
		if p.MinReaderVersion == 2 {
			p.ReaderFeatures = []string{ColumnMapping}
			p.WriterFeatures = including(p.WriterFeatures, ColumnMapping)
		}
		p.ReaderFeatures, p.MinReaderVersion = including(p.ReaderFeatures, f.Name), listingReader
	}
	return &p
}

func including(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(slices.Clone(names), name)
}
