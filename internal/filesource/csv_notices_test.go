package filesource

import (
	"strings"
	"testing"
)

func TestInferenceNamesTheOptionThatMayBeMissing(t *testing.T) {
	for text, want := range map[string]string{
		"k;v\n1;2\n2;1,5\n":                                 `"v" is text because of values such as "1,5"; for numbers, set locale`,
		"k,v\n1,\"1,234.50\"\n2,7\n":                        "set locale",
		"k,v\n1,31/01/2024\n2,1/2/2024\n":                   "set dateFormat",
		"k,v\n1,2\n2,NA\n":                                  "set nullValue",
		"k, v\n1, a\n2,\"b, c\"\n":                          "set ignoreLeadingWhiteSpace",
		"k,v\nk,a\nb,v\n":                                   "",
		"k;v\n1;675.647\n2;8.804.190\n":                     "set locale",
		"k,v\n1,2.5\n2,(7.25)\n3,4\n":                       `such as "(7.25)"`,
		"k,2024\n1,2\n":                                     "",
		"k,v\n1,007\n2,12345678901234567890\n":              "",
		"k,v\n1,+33232301123\n":                             "",
		"k,v\n1,NA\n2,EU\n":                                 "",
		"k,v\n" + strings.Repeat("a,1\n", 50) + "b,n/a\n":   "set nullValue",
		"k,v\n" + strings.Repeat("a,1\n", 50) + "b,\"1,5\"": "set locale",
		"k,v\n" + strings.Repeat("a,1\n", 50) + "b,007\n":   "",
		"k,v\n1,1.250\n":                                    "",
	} {
		l := loader{ReadOptions: ReadOptions{Inferred: true}}
		if _, err := l.load(t.Context(), t, oneFile(t, text, settings{"header": "true", "inferSchema": "true"}), ""); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(l.result.Notices, "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%q: notices = %q, want %q", text, got, want)
		}
	}
}
