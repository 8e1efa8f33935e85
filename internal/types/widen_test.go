package types

import "testing"

func TestTheThreeRulesOfWidening(t *testing.T) {
	for _, c := range []struct {
		a, b, inSQL, inFiles string
		widens               bool
	}{
		{"byte", "long", "bigint", "bigint", true},
		{"long", "integer", "bigint", "bigint", false},
		{"long", "float", "double", "double", false},
		{"long", "decimal(21,2)", "decimal(22,2)", "decimal(21,2)", false},
		{"long", "decimal(22,2)", "decimal(22,2)", "decimal(22,2)", true},
		{"byte", "decimal(9,0)", "decimal(9,0)", "decimal(9,0)", false},
		{"byte", "decimal(10,0)", "decimal(10,0)", "decimal(10,0)", true},
		{"decimal(38,0)", "decimal(10,4)", "decimal(38,0)", "decimal(38,4)", false},
		{"decimal(5,2)", "decimal(7,4)", "decimal(7,4)", "decimal(7,4)", true},
	} {
		a, b := Type{Name: c.a}, Type{Name: c.b}
		united, _ := UniteNumbers(a, b)
		if common := TypeName(CommonNumber(a.Arrow(), b.Arrow())); common != c.inSQL || united.String() != c.inFiles || Widens(a, b) != c.widens {
			t.Errorf("%+v: got %s, %s and %v", c, common, united, Widens(a, b))
		}
	}
	if united, numeric := UniteNumbers(Type{Name: "long"}, Type{Name: "string"}); numeric {
		t.Errorf("a number and text unite in %s", united)
	}
}
