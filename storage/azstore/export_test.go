package azstore

import "time"

// SetClock replaces the time by which a Provider dates its signatures.
func (p *Provider) SetClock(now func() time.Time) { p.now = now }
