package textconv

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func randomTime(r *rand.Rand) time.Time {
	return time.Unix(minSecond+secondsPerDay+r.Int64N(maxSecond-minSecond-2*secondsPerDay), r.Int64N(1e9)).UTC()
}

func randomTimestamp(r *rand.Rand) string {
	zone := time.FixedZone("", (r.IntN(2*18*4+1)-18*4)*15*60)
	layout := "2006-01-02" + pick(r, "T", " ") + "15:04:05" + pick(r, "", ".0", ".000", ".000000", ".999999999")
	return randomTime(r).In(zone).Format(layout + pick(r, "", "Z", "Z07:00", "-07:00", "-0700"))
}

func TestDatesAgreeWithPackageTime(t *testing.T) {
	var texts []string
	for year := range 10000 {
		texts = append(texts, fmt.Sprintf("%04d-02-29", year), fmt.Sprintf("%04d-01-01", year), fmt.Sprintf("%04d-12-31", year))
	}
	for monthAndDay := range 10000 {
		texts = append(texts, fmt.Sprintf("2024-%02d-%02d", monthAndDay/100, monthAndDay%100))
	}
	agree(t, date, Format{}, texts, func(text string) string {
		if day, err := time.Parse(time.DateOnly, text); err != nil || day.Year() == 0 {
			return "!"
		}
		return text
	})
}

func TestTimestampsAgreeWithPackageTime(t *testing.T) {
	agree(t, timestamp, Format{}, generate(30000, randomTimestamp), func(text string) string {
		for _, zone := range []string{"", "Z07:00", "-0700"} {
			if parsed, err := time.Parse(time.DateTime+zone, strings.Replace(text, "T", " ", 1)); err == nil {
				return parsed.UTC().Format(microsLayout)
			}
		}
		return "unreadable"
	})
}

// checkTimes holds the column loops to the general parsers, which share no code with them but the calendar.
func checkTimes(t *testing.T, zone *time.Location, texts []string) {
	t.Helper()
	showMicros := func(micros int64, err error) string {
		if err != nil {
			return "!"
		}
		return time.UnixMicro(micros).UTC().Format(microsLayout)
	}
	agree(t, timestamp, Format{Zone: zone}, texts, func(text string) string { return showMicros(ParseTimestamp(text, zone)) })
	agree(t, ntz, Format{Zone: zone}, texts, func(text string) string { return showMicros(ParseTimestampNTZ(text)) })
	agree(t, date, Format{}, texts, func(text string) string {
		day, err := ParseDate(text)
		if err != nil {
			return "!"
		}
		return time.Unix(int64(day)*secondsPerDay, 0).UTC().Format(time.DateOnly)
	})
}

func TestDamagedTimes(t *testing.T) {
	texts := generate(100000, func(r *rand.Rand) string {
		text := randomTimestamp(r)
		return damage(r, damage(r, pick(r, text, text, text[:10])))
	})
	checkTimes(t, nil, texts)
	checkTimes(t, location(t, "America/New_York"), texts[:20000])
}

func FuzzTimes(f *testing.F) {
	for _, seed := range append(generate(20, randomTimestamp), "2024-01-31", "Jan 31, 2024 1:05 PM UTC+2", "03/04/2023") {
		f.Add(seed, "00")
	}
	paris := location(f, "Europe/Paris")
	f.Fuzz(func(t *testing.T, text, next string) { checkTimes(t, paris, []string{text, next}) })
}

func TestDateSpellings(t *testing.T) {
	for _, text := range []string{
		"2024/01/31", "2024.1.31", "20240131", "31 Jan 2024", "31-JAN-2024", "31Jan2024", "31 January 2024",
		"Jan 31, 2024", "January 31 2024", "2024-Jan-31", " 2024-01-31 ", "2024-01-31 00:00:00", "2024-01-31T00:00:00.000Z",
	} {
		expect(t, date, Format{}, text, "2024-01-31")
	}
	for _, text := range []string{"03/04/2023", "31/12/2023", "3.4.23", "03-04-2023", "31-Jan-24", "31012024"} {
		expect(t, date, Format{}, text, "!dateFormat")
		expect(t, timestamp, Format{}, text+" 10:00", "!dateFormat")
	}
	expect(t, date, Format{},
		"2024-02-30", "!February has no day 30", "2023-02-29", "!February has no day 29 in 2023", "2024-13-01", "!no month 13",
		"0000-01-01", "!out of range", "10000-01-01", "!dateFormat", "2024-01-31 10:00", "!time of day", "2024-01", "!dateFormat", "2024-01/31", "!dateFormat",
		"Jan 2024", "!dateFormat", "Jan 312024", "!dateFormat", "2024-01-311", "!dateFormat", "Wed Dec 17 1997", "!set dateFormat", "n/a", "!", "5 Sept 2024", "2024-09-05")
}

func TestTimestampSpellings(t *testing.T) {
	expect(t, timestamp, Format{},
		"2023-04-01", "2023-04-01 00:00:00", "2023-04-01T09:05", "2023-04-01 09:05:00", "2023/4/1 9:05:01,5", "2023-04-01 09:05:01.5",
		"2023-04-01 09:00:00+02", "2023-04-01 07:00:00", "2023-04-01 09:00:00 -0530", "2023-04-01 14:30:00",
		"2023-04-01 09:00:00 UTC", "2023-04-01 09:00:00", "Apr 1, 2023, 12:30 AM GMT+1", "2023-03-31 23:30:00",
		"1969-12-31 23:59:59.9999999", "1969-12-31 23:59:59.999999", "9999-12-31 23:59:59.999999", "9999-12-31 23:59:59.999999",
		"0001-01-01 00:00:00", "0001-01-01 00:00:00", "0001-01-01 00:00:00+01:00", "!out of range",
		"2023-04-01 24:00:00", "!no hour 24", "2023-04-01 23:60:00", "!no minute 60", "2023-04-01 23:59:60", "!no second 60",
		"2023-04-01 09:00:00 CST", "!time zone", "2023-04-01 09:00:00+18:01", "!time zone", "2023-04-01 13:00 PM", "!timestampFormat",
		"2023-04-01 09:00:00.", "!timestampFormat", "1680339600", "!timestampFormat", "day1", "!")
	const postgres = "Wed Dec 17 07:37:16.5 1997 EST"
	expect(t, timestamp, Format{}, postgres, "!set timestampFormat, such as EEE MMM dd HH:mm:ss[.SSSSSS] yyyy[ z]")
	expect(t, timestamp, Format{DateFormat: "MM-dd-yyyy"}, postgres, "!set timestampFormat")
	expect(t, timestamp, Format{TimestampFormat: "EEE MMM dd HH:mm:ss[.SSSSSS] yyyy[ z]"}, postgres, "1997-12-17 12:37:16.5")
	expect(t, ntz, Format{Zone: location(t, "Europe/Paris")},
		"2023-03-26 02:30:00", "2023-03-26 02:30:00", "2023-03-26 02:30:00Z", "!time zone", "2023-03-26 02:30:00+02:00", "!time zone")
}

func TestZoneNames(t *testing.T) {
	expect(t, timestamp, Format{},
		"2023-01-01 09:00:00 CET", "2023-01-01 08:00:00", "2023-07-01 09:00:00.5 CEST", "2023-07-01 07:00:00.5",
		"2023-07-01 09:00:00 EDT", "2023-07-01 13:00:00", "2023-07-01 09:00:00 Europe/Paris", "2023-07-01 07:00:00",
		"2023-07-01 09:00:00 Etc/GMT+5", "2023-07-01 14:00:00", "1890-07-01 09:00:00+00:53:28", "1890-07-01 08:06:32",
		"2023-07-01 09:00:00.1230000 +05:30", "2023-07-01 03:30:00.123", "Jul  1 2023  9:05PM", "2023-07-01 21:05:00",
		"2023-01-01 09:00:00 IST", "!set timeZone", "2023-01-01 09:00:00 PST", "!set timeZone", "2023-01-01 09:00:00 Europe/Parish", "!time zone",
		"0044-03-15 09:00:00 BC", "!time zone", "0044-03-15 09:00:00+00 BC", "!time zone", "2023-01-01 09:00:00 Zulu", "!time zone")
	expect(t, timestamp, Format{Zone: location(t, "America/Chicago")},
		"2023-11-05 01:30:00 CDT", "2023-11-05 06:30:00", "2023-11-05 01:30:00 CST", "2023-11-05 07:30:00", "2023-11-05 01:30:00 JST", "2023-11-04 16:30:00")
	expect(t, timestamp, Format{Zone: location(t, "Asia/Shanghai"), DateFormat: "MM/dd/yyyy"}, "12/17/1997 09:37:16.00 CST", "1997-12-17 01:37:16")
	expect(t, timestamp, Format{TimestampFormat: "EEE MMM dd HH:mm:ss yyyy z"}, "Wed Dec 17 07:37:16 1997 EST", "1997-12-17 12:37:16")
	expect(t, ntz, Format{}, "2023-01-01 09:00:00 CET", "!time zone")
	expect(t, date, Format{}, "2023-01-01 00:00:00 CET", "!time of day")
}

func TestGapsAndOverlaps(t *testing.T) {
	expect(t, timestamp, Format{Zone: location(t, "Europe/Paris")},
		"2023-03-26 02:30:00", "2023-03-26 01:30:00", "2023-03-26 03:00:00", "2023-03-26 01:00:00",
		"2023-10-29 02:30:00", "2023-10-29 00:30:00", "2023-10-29 03:00:00", "2023-10-29 02:00:00",
		"2023-07-01 12:00:00Z", "2023-07-01 12:00:00", "2023-07-01", "2023-06-30 22:00:00")
	expect(t, timestamp, Format{Zone: location(t, "America/New_York")},
		"2023-03-12 02:30:00", "2023-03-12 07:30:00", "2023-11-05 01:30:00", "2023-11-05 05:30:00")
	expect(t, timestamp, Format{Zone: location(t, "Pacific/Apia")}, "2011-12-30 12:00:00", "2011-12-30 22:00:00")
}

// Every half hour of a year, read from a wall clock, gives the first instant that showed it.
func TestZonesRoundTrip(t *testing.T) {
	for _, name := range []string{"Europe/Paris", "America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Apia"} {
		zone, first := location(t, name), map[string]string{}
		var texts []string
		for _, year := range []int{2011, 2040} {
			for at := time.Date(year, 1, 9, 0, 0, 0, 0, time.UTC); at.Year() == year; at = at.Add(30 * time.Minute) {
				if text := at.In(zone).Format(time.DateTime); first[text] == "" {
					texts, first[text] = append(texts, text), at.Format(microsLayout)
				}
			}
		}
		agree(t, timestamp, Format{Zone: zone}, texts, func(text string) string { return first[text] })
	}
}
