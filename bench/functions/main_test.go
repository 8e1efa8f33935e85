package main

import "testing"

func TestEveryFunctionHasACase(t *testing.T) {
	if err := checkCases(); err != nil {
		t.Fatal(err)
	}
}
