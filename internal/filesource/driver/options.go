package driver

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// An Option is one setting of a source.
type Option struct {
	Names string                   // its name, then any aliases, joined by "/"
	Set   func(value string) error // nil for an option that Databricks has and Levee lacks
}

func SetText(dst *string) func(string) error {
	return func(value string) error {
		*dst = value
		return nil
	}
}

func SetBool(dst *bool) func(string) error { return SetEither(dst, true, false) }

// SetEither stores one of two values, for an option that is true or false.
func SetEither[T any](dst *T, ifTrue, ifFalse T) func(string) error {
	return func(value string) error {
		switch strings.ToLower(value) {
		case "true":
			*dst = ifTrue
		case "false":
			*dst = ifFalse
		default:
			return errors.New("use true or false")
		}
		return nil
	}
}

func SetCount(dst *int, least int) func(string) error {
	return func(value string) error {
		n, err := strconv.ParseInt(value, 10, 32)
		if err != nil || int(n) < least {
			return fmt.Errorf("use a whole number, %d or more", least)
		}
		*dst = int(n)
		return nil
	}
}

// SetOnly accepts the one value of an option that describes what Levee does anyway.
func SetOnly(supported string) func(string) error {
	return func(value string) error {
		if !strings.EqualFold(value, supported) {
			return fmt.Errorf("only %s is supported", supported)
		}
		return nil
	}
}

func SetName(dst *string) func(string) error {
	return func(value string) error {
		if strings.TrimSpace(value) == "" {
			return errors.New("give a name, or leave the option out")
		}
		*dst = value
		return nil
	}
}

func setZone(dst **time.Location) func(string) error {
	return func(value string) error {
		if t, err := time.Parse("Z07:00", value); err == nil {
			_, offset := t.Zone()
			*dst = time.FixedZone(value, offset)
			return nil
		}
		zone, err := time.LoadLocation(value)
		if err != nil {
			return errors.New("use a name such as Europe/Paris or an offset such as +02:00")
		}
		*dst = zone
		return nil
	}
}

// SetStated records that an option was given, whatever its value.
func SetStated(stated *bool, set func(string) error) func(string) error {
	return func(value string) error {
		*stated = true
		return set(value)
	}
}
