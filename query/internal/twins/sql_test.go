//go:build cgo

package twins_test

import "testing"

func TestTwinsLookAlikeThroughSQL(t *testing.T) { testTwins(t, true) }
