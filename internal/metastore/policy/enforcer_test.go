package policy

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
)

func TestOnlyAFunctionThatCannotHideCountsAsClear(t *testing.T) {
	table := arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64}}, nil)
	for body, clear := range map[string]bool{
		"n":                                      true,
		"if(is_member('staff'), n, NULL)":        true,
		"if(is_member('others'), n, NULL)":       false,
		"if(NOT is_member('staff'), 0, N)":       true,
		"if(n > 0, n, NULL)":                     false,
		"if(n > 0 OR is_member('staff'), n, 0)":  true,
		"if(n > 0 AND is_member('staff'), n, 0)": false,
		"if(is_member('staff'), n, 0.5D)":        false,
		"CASE current_user() WHEN 'bob' THEN 0 WHEN 'ann' THEN n END":             true,
		"CASE WHEN n = 7 THEN 0 WHEN is_member('staff') THEN n END":               false,
		"CASE WHEN is_member('others') AND n = 7 THEN 0 ELSE n END":               true,
		"CASE WHEN is_member('others') THEN n END":                                false,
		"CASE WHEN n IS NULL THEN NULL WHEN is_member('staff') THEN n ELSE 0 END": true,
		"CASE WHEN n = 7 THEN n WHEN is_member('staff') THEN n END":               true,
		"if(is_member('staff'), n, 0.5)":                                          true,
		"try_cast(n AS int)":                                                      false,
	} {
		rules := &Rules{User: "ann", Groups: []string{"staff"}, Masks: map[string]Call{"n": call("bigint", body, nil, "n bigint")}}
		if e, err := rules.Compile(table); err != nil || e.Hides([]int{0}) == clear || rules.HideNothing(map[string]string{"n": "bigint"}) != clear {
			t.Errorf("%s: want clear to be %t; %v", body, clear, err)
		}
	}
	for body, clear := range map[string]bool{
		"is_member('staff') OR n = 1": true, "is_member('others') OR n = 1": false,
		"is_member('staff') AND n = 1": false, "if(is_member('staff'), true, n = 1)": true, "CAST(NULL AS boolean)": false,
	} {
		rules := &Rules{Groups: []string{"staff"}, Filter: new(call("boolean", body, []string{"n"}, "n bigint"))}
		if e, err := rules.Compile(table); err != nil || e.Hides(nil) == clear || rules.HideNothing(nil) != clear {
			t.Errorf("%s: want clear to be %t; %v", body, clear, err)
		}
	}
}

func TestNobodyIsExemptByTheClockOrByALossyType(t *testing.T) {
	for body, exempt := range map[string]bool{
		"current_date() > date '2000-01-01'": false, "unix_timestamp() > 0": false, "localtimestamp() IS NOT NULL": false,
		"year(now()) > 3000 OR is_member('staff')": true,
	} {
		if rules := (&Rules{Groups: []string{"staff"}, Filter: new(call("boolean", body, nil))}); rules.HideNothing(nil) != exempt {
			t.Errorf("%s: want %t", body, exempt)
		}
	}
	rules := &Rules{Masks: map[string]Call{"born": call("date", "d", nil, "d date")}}
	for column, exempt := range map[string]bool{"date": true, "timestamp": false, "": false} {
		if rules.HideNothing(map[string]string{"born": column}) != exempt {
			t.Errorf("a column of type %q: want %t", column, exempt)
		}
	}
}

func TestAWiderTypeInAnotherBranchHidesNothing(t *testing.T) {
	for column, other := range map[string]string{"date": "date_trunc('year', v)", "int": "0.5D"} {
		rules := &Rules{Groups: []string{"staff"}, Masks: map[string]Call{"v": call(column, "if(is_member('staff'), v, "+other+")", nil, "v "+column)}}
		if !rules.HideNothing(map[string]string{"v": column}) {
			t.Errorf("%s: a member is not exempt", column)
		}
		if rules.Groups = nil; rules.HideNothing(map[string]string{"v": column}) {
			t.Errorf("%s: a stranger is exempt", column)
		}
	}
}
