package tabledef

import "time"

// LogRetention is how long a commit stays in the log, which may be Forever.
func (def *Definition) LogRetention() (time.Duration, error) {
	const cleanupProperty = "delta.enableExpiredLogCleanup"
	if _, set := def.Metadata.Configuration[cleanupProperty]; set && !def.Enabled(cleanupProperty) {
		return Forever, nil
	}
	return def.retention(logRetentionProperty, 30*24*time.Hour)
}
