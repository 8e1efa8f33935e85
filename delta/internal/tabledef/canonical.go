package tabledef

import (
	"encoding/json"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/internal/types/textconv"
)

// Canonical checks partition values, and spells alike those that every engine
// reads alike. So a timestamp without a zone gets none: Spark reads it in the
// zone of its session.
func (def *Definition) Canonical(values action.PartitionValues) (action.PartitionValues, error) {
	canonical := make(action.PartitionValues, len(def.Partitions))
	for _, column := range def.Partitions {
		text, err := def.ownSpelling(values, column)
		if err != nil {
			return nil, err
		}
		field := def.Physical.Field(column)
		if field.Type.ID() == arrow.TIMESTAMP && lacksZone(def.partitionText(values, column)) {
			text = strings.Replace(strings.TrimSuffix(text, "Z"), "T", " ", 1)
		}
		canonical[field.Name] = text
	}
	return canonical, nil
}

func lacksZone(timestamp string) bool {
	_, err := textconv.ParseTimestampNTZ(timestamp)
	return err == nil
}

// ownSpelling spells one partition value as Levee does for new rows.
func (def *Definition) ownSpelling(values action.PartitionValues, column int) (string, error) {
	value, err := def.PartitionValue(values, column)
	if err != nil {
		return "", err
	}
	return formatPartitionValue(value, def.Physical.Field(column).Type)
}

// A Spelling holds those of a file's partition values that Levee would spell
// otherwise, so that rows which move to another file can keep them. It is text,
// to travel in a column, and "" if there are none.
type Spelling string

// SpellingOf passes over a value that is not valid, which reading the file reports.
func (def *Definition) SpellingOf(values action.PartitionValues) Spelling {
	var others [][3]string
	for _, column := range def.Partitions {
		if own, err := def.ownSpelling(values, column); err == nil && own != def.partitionText(values, column) {
			others = append(others, [3]string{def.Physical.Field(column).Name, own, def.partitionText(values, column)})
		}
	}
	if others == nil {
		return ""
	}
	text, _ := json.Marshal(others) // strings cannot fail
	return Spelling(text)
}

// Restore gives the results of PartitionOf that are still the file's values
// their spelling back.
func (s Spelling) Restore(values action.PartitionValues) {
	var others [][3]string
	_ = json.Unmarshal([]byte(s), &others) // it fails only for "", which has none
	for _, other := range others {
		if name, own, original := other[0], other[1], other[2]; values[name] == own {
			values[name] = original
		}
	}
}
