package textconv

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"
)

// monthsByLanguage has each month's names, with a slash between those of one month.
var monthsByLanguage = map[string]string{
	"da": "januar februar marts april maj juni juli august september oktober november december",
	"de": "januar/jänner februar märz/mrz april mai juni juli august september oktober november dezember",
	"es": "enero febrero marzo abril mayo junio julio agosto septiembre/setiembre octubre noviembre diciembre",
	"fr": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
	"it": "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
	"nb": "januar februar mars april mai juni juli august september oktober november desember",
	"nl": "januari februari maart/mrt april mei juni juli augustus september oktober november december",
	"pt": "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
	"sv": "januari februari mars april maj juni juli augusti september oktober november december",
}

// monthNames are those of one language, from January on. There are none for English.
type monthNames [][]string

func monthNamesOf(tag language.Tag) (months monthNames) {
	base, _ := tag.Base()
	for names := range strings.FieldsSeq(monthsByLanguage[base.String()]) {
		months = append(months, strings.Split(names, "/"))
	}
	return months
}

// read takes a name, or three or more letters that start just one month's. A
// point after a short name goes with it, unless it separates it from a number.
func (months monthNames) read(c *cursor, month *int) bool {
	if months == nil {
		return false
	}
	rest := strings.TrimLeftFunc(c.text, unicode.IsLetter)
	word := strings.ToLower(c.text[:len(c.text)-len(rest)])
	found := 0
	for i, names := range months {
		for _, name := range names {
			if strings.HasPrefix(name, word) && found != i+1 {
				if found != 0 {
					return false
				}
				found = i + 1
			}
		}
	}
	if found == 0 || utf8.RuneCountInString(word) < 3 {
		return false
	}
	if after, ok := strings.CutPrefix(rest, "."); ok && word != months[found-1][0] && (after == "" || !isDigit(after[0])) {
		rest = after
	}
	*month, c.text = found, rest
	return true
}
