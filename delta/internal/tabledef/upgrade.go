package tabledef

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/levee/levee/delta/internal/action"
)

// These properties ask for a protocol, and are not stored.
const (
	featurePrefix     = "delta.feature."
	minReaderProperty = "delta.minreaderversion"
	minWriterProperty = "delta.minwriterversion"
)

// A request is what a user asked of the protocol, beyond what the table needs.
type request struct {
	features       []Feature
	reader, writer int32
}

// EnableFeature has the protocol support a feature.
func (d *Draft) EnableFeature(name string) error {
	f, _ := findFeature(name)
	if f.Writes != Yes {
		return &UnsupportedError{fmt.Sprintf("the feature %q", name), true}
	}
	d.asked.features = append(d.asked.features, f)
	if f.Name == rowTracking || f.Name == Clustering {
		return d.EnableFeature(domainMetadata)
	}
	return nil
}

// setProtocolProperty reports whether key, in lower case, asks for a protocol.
func (d *Draft) setProtocolProperty(key, value string) (is bool, err error) {
	switch name, isFeature := strings.CutPrefix(key, featurePrefix); {
	case isFeature:
		if _, err = oneOf("supported", "enabled")(value); err == nil {
			err = d.EnableFeature(name)
		}
	case key == minReaderProperty:
		d.asked.reader, err = parseVersion(value, listingReader)
	case key == minWriterProperty:
		d.asked.writer, err = parseVersion(value, listingWriter)
	default:
		return false, nil
	}
	return true, err
}

func parseVersion(text string, highest int64) (int32, error) {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < 1 || n > highest {
		return 0, fmt.Errorf("it must be a whole number from 1 to %d", highest)
	}
	return int32(n), nil
}

// apply returns the lowest protocol with all of p, the request and the needed
// features. It never lowers p, and is p itself if that will do.
func (r request) apply(p *action.Protocol, needed []Feature) *action.Protocol {
	if r.reader == listingReader {
		r.writer = listingWriter
	}
	if r.writer > p.MinWriterVersion {
		raised := *p
		if raised.MinWriterVersion = r.writer; r.writer == listingWriter {
			raised.WriterFeatures = append([]string{}, writerFeatures(p)...)
		}
		p = &raised
	}
	if r.reader == 2 && p.MinReaderVersion < 2 { // that version stands for column mapping
		mapping, _ := findFeature(ColumnMapping)
		needed = append(slices.Clip(needed), mapping)
	}
	if p = upgrade(p, slices.Concat(needed, r.features)); r.reader < listingReader || p.MinReaderVersion == listingReader {
		return p
	}
	raised := *p
	raised.MinReaderVersion, raised.ReaderFeatures = listingReader, []string{}
	if readersKnow(p, ColumnMapping) {
		raised.ReaderFeatures, raised.WriterFeatures = []string{ColumnMapping}, including(p.WriterFeatures, ColumnMapping)
	}
	return &raised
}
