package textconv

import (
	"fmt"
	"strings"
	"time"
)

// abbreviations gives the minutes east of UTC for those that have had one meaning
// in the time zone database for decades. That leaves out AST, CDT, CST, IST, MSK and PST.
var abbreviations = map[string]int{
	"WET": 0, "WEST": 60, "BST": 60, "CET": 60, "CEST": 120, "MET": 60, "MEST": 120, "EET": 120, "EEST": 180, "IDT": 180,
	"WAT": 60, "CAT": 120, "SAST": 120, "EAT": 180,
	"PKT": 300, "WIB": 420, "WITA": 480, "HKT": 480, "WIT": 540, "JST": 540, "KST": 540,
	"AWST": 480, "ACST": 570, "ACDT": 630, "AEST": 600, "AEDT": 660, "NZST": 720, "NZDT": 780,
	"NDT": -150, "NST": -210, "ADT": -180, "EDT": -240, "EST": -300, "MDT": -360, "MST": -420, "PDT": -420,
	"AKDT": -480, "AKST": -540, "HDT": -540, "HST": -600,
}

// zone reads an offset, or else leaves in name an abbreviation or a region such as Europe/Paris.
func (c *cursor) zone(seconds *int, name *string) bool {
	letters := len(c.text) - len(strings.TrimLeftFunc(c.text, func(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }))
	if rest := *c; rest.offset(seconds) && len(c.text)-len(rest.text) >= letters {
		*c = rest
		return true
	}
	end := letters
	if strings.HasPrefix(c.text[end:], "/") {
		if end = strings.IndexAny(c.text, " ])"); end < 0 {
			end = len(c.text)
		}
	}
	if letters < 3 {
		return false
	}
	*name, c.text = c.text[:end], c.text[end:]
	return true
}

// resolveZone gives m the offset of the zone that it names. What the format's own
// zone calls that time goes before the usual meaning of an abbreviation.
func (r *rules) resolveZone(m *moment) error {
	name, wall := m.zoneName, m.wallSecond()
	if strings.Contains(name, "/") {
		region, err := r.region(name)
		if err == nil {
			m.offset = int(WallClockOffset(region, wall))
		}
		return err
	}
	if own := r.zone.location; own != nil {
		for _, near := range []int64{wall - secondsPerDay, wall + secondsPerDay} {
			if called, offset := time.Unix(near, 0).In(own).Zone(); strings.EqualFold(called, name) {
				m.offset = offset
				return nil
			}
		}
	}
	minutes, ok := abbreviations[strings.ToUpper(name)]
	if !ok {
		return fmt.Errorf("the time zone %.12s is unknown or has several meanings: set timeZone to a region that uses it on that day, such as America/Chicago for CST", strings.Clone(name))
	}
	m.offset = minutes * 60
	return nil
}

func (r *rules) region(name string) (*time.Location, error) {
	if region := r.regions[name]; region != nil {
		return region, nil
	}
	name = strings.Clone(name) // it may be a view of a buffer
	region, err := time.LoadLocation(name)
	if err != nil {
		return nil, errZoneName
	}
	// Spellings such as Europe//Paris have no end, so the cache starts over.
	if r.regions == nil || len(r.regions) > 1000 {
		r.regions = map[string]*time.Location{}
	}
	r.regions[name] = region
	return region, nil
}
