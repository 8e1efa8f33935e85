package textconv

// eraDays is the length of the 400 years after which the calendar repeats.
const eraDays = 146097

// shiftEras makes every year of a 32-bit date positive.
const shiftEras = 16384

// CivilDate gives the date that is so many days from 1970-01-01, by the method of Neri and Schneider.
func CivilDate(days int64) (year, month, day int64) {
	n := 4*uint64(days+719468+shiftEras*eraDays) + 3 // years start in March
	inCentury := 2939745 * (n%eraDays | 3)
	inYear := uint32(inCentury) / 2939745 / 4
	monthAndDay, early := 2141*inYear+197913, int64(bit(inYear >= 306))
	year = int64(100*(n/eraDays)+inCentury>>32) - 400*shiftEras + early
	return year, int64(monthAndDay>>16) - 12*early, int64(monthAndDay&0xffff/2141) + 1
}

// CivilDays is the reverse of [CivilDate], for a year from -6,000,000 on and a month from 1 to 12.
// A day beyond the month counts on.
func CivilDays(year, month, day int64) int64 {
	y := uint64(year + 400*shiftEras - int64(bit(month < 3)))
	return int64(y*1461/4-y/100+y/400) + int64(months[month&15].start) + day - 719469 - shiftEras*eraDays
}
