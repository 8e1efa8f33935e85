package layout

import "time"

// LogRetention is how long a commit stays in the log, which may be Forever.
func (l *Layout) LogRetention() (time.Duration, error) {
	const cleanupProperty = "delta.enableExpiredLogCleanup"
	if _, set := l.Metadata.Configuration[cleanupProperty]; set && !l.Enabled(cleanupProperty) {
		return Forever, nil
	}
	return l.retention(logRetentionProperty, 30*24*time.Hour)
}
