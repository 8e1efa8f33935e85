package action

import (
	"fmt"
	"net/url"
	"strings"
)

// Key identifies a logical file, however its path is spelled in the log.
type Key struct {
	Path   string // decoded
	Vector string // the deletion vector's ID, or empty
}

// Key returns the identity of the file.
func (a *Add) Key() Key { return Key{keyPath(a.Path), a.DeletionVector.ID()} }

// Key returns the identity of the file.
func (r *Remove) Key() Key { return Key{keyPath(r.Path), r.DeletionVector.ID()} }

// keyPath gives /a, file:/a and file:///a one spelling, as Spark does. A path
// that cannot be decoded stands for itself; opening it reports the fault.
func keyPath(uri string) string {
	if rest, ok := strings.CutPrefix(uri, "file:///"); ok {
		uri = "/" + rest
	} else if strings.HasPrefix(uri, "file:/") && !strings.HasPrefix(uri, "file://") {
		uri = uri[len("file:"):]
	}
	if strings.IndexByte(uri, '%') < 0 {
		return uri
	}
	path, err := DecodePath(uri)
	if err != nil {
		return uri
	}
	return path
}

// IsAbsolute reports whether a path from the log stands by itself (/a, file:/a,
// s3://b/a), rather than being relative to the table.
func IsAbsolute(uri string) bool {
	first, _, nested := strings.Cut(uri, "/")
	if !nested {
		return false
	}
	scheme, ok := strings.CutSuffix(first, ":")
	return first == "" || ok && scheme != "" && strings.Trim(scheme, alphanumerics+"+-.") == ""
}

// DecodePath undoes the escapes of a path from the log, once. A plus stays a plus.
func DecodePath(uri string) (string, error) {
	path, err := url.PathUnescape(uri)
	if err != nil {
		return "", fmt.Errorf("path %q: %w", uri, err)
	}
	return path, nil
}

// EncodePath spells a slash-separated name, relative to the table, as a path for the log.
func EncodePath(name string) string {
	return escape(name, func(c byte) bool {
		return strings.IndexByte(alphanumerics+"-._~/=+", c) < 0
	})
}

// PartitionDir returns the name of the folder for one partition value, escaped
// as Hive and Spark do, and further so that Windows accepts its characters.
// The empty value is null.
func PartitionDir(column, value string) string {
	special := func(c byte) bool {
		return c < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^<>|", c) >= 0
	}
	if value == "" {
		value = nullFolderValue
	}
	return escape(column, special) + "=" + escape(value, special)
}

// ParsePartitionDir is the reverse of PartitionDir. It takes a percent sign that starts no escape as itself, as Hive does.
func ParsePartitionDir(folder string) (column, value string, ok bool) {
	unescape := func(text string) string {
		if plain, err := url.PathUnescape(text); err == nil {
			return plain
		}
		return text
	}
	if column, value, ok = strings.Cut(folder, "="); value == nullFolderValue {
		value = ""
	}
	return unescape(column), unescape(value), ok
}

// PartitionsOf gives the values that the folders of a file's name spell.
func PartitionsOf(name string) PartitionValues {
	values, folders := PartitionValues{}, strings.Split(name, "/")
	for _, folder := range folders[:len(folders)-1] {
		if column, value, ok := ParsePartitionDir(folder); ok {
			values[column] = value
		}
	}
	return values
}

const nullFolderValue = "__HIVE_DEFAULT_PARTITION__"

const alphanumerics = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

func escape(text string, special func(byte) bool) string {
	var out []byte
	for _, c := range []byte(text) {
		if special(c) {
			out = fmt.Appendf(out, "%%%02X", c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}
