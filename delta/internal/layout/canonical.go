package layout

import "github.com/levee/levee/internal/action"

// Canonical checks partition values, and spells them as Levee writes them.
func (l *Layout) Canonical(values action.PartitionValues) (action.PartitionValues, error) {
	canonical := make(action.PartitionValues, len(l.Partitions))
	for _, column := range l.Partitions {
		field := l.Physical.Field(column)
		value, err := l.PartitionValue(values, column)
		if err == nil {
			canonical[field.Name], err = formatPartitionValue(value, field.Type)
		}
		if err != nil {
			return nil, err
		}
	}
	return canonical, nil
}
