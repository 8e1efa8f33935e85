package main

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/external"
)

func (f copyFlags) openSource(source string) (*external.Source, error) {
	options, err := f.sourceOptions()
	if err != nil {
		return nil, err
	}
	scope, err := ambientScope(source)
	if err != nil {
		return nil, err
	}
	// Open reads nothing, so it can only object to the format or its options.
	src, err := external.Open(scope, f.sourceFormat, options)
	if err != nil {
		return nil, usageError{err}
	}
	return src, nil
}

// option returns the value of an --option, or "".
func (f copyFlags) option(name string) string {
	for _, option := range f.options {
		if key, value, _ := strings.Cut(option, "="); strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// merges takes the source's option mergeSchema to speak of the table too.
func (f copyFlags) merges() bool {
	return f.mergeSchema || strings.EqualFold(f.option("mergeSchema"), "true")
}

// sourceOptions adds the command's own defaults to the --option flags, whose
// keys ignore case.
func (f copyFlags) sourceOptions() (map[string]string, error) {
	options := map[string]string{}
	given := map[string]string{} // spellings, by lower case
	all := slices.Clone(f.options)
	if f.pattern != "" {
		all = append(all, "pathGlobFilter="+f.pattern)
	}
	for _, option := range all {
		key, value, ok := strings.Cut(option, "=")
		if !ok || key == "" {
			return nil, usagef("--option %q is not of the form KEY=VALUE", option)
		}
		if given[strings.ToLower(key)] != "" {
			return nil, usagef("--option %s is given twice", key)
		}
		options[key], given[strings.ToLower(key)] = value, key
	}
	assume := func(key, value string, applies bool) {
		if applies && given[strings.ToLower(key)] == "" {
			options[key] = value
		}
	}
	switch format := strings.ToLower(f.sourceFormat); format {
	case "text", "binaryfile": // all their files have the same columns
		if f.merges() {
			delete(options, given["mergeschema"])
		}
	case "csv":
		positional := f.selectList == "" && (f.columns != nil || f.byPosition)
		assume("header", "auto", !positional || strings.EqualFold(f.option("enforceSchema"), "true"))
		assume("inferSchema", "true", f.schema == "" || f.selectList != "" || f.merges())
		fallthrough
	default:
		assume("mergeSchema", "true", f.mergeSchema)
	}
	return options, nil
}

var formatsByExtension = map[string]string{
	".csv": "csv", ".tsv": "csv", ".json": "json", ".jsonl": "json", ".ndjson": "json", ".parquet": "parquet", ".avro": "avro", ".orc": "orc",
}

// formatOf gives the format that a name's extension stands for, or "".
func formatOf(name string) string {
	name = strings.ToLower(strings.TrimRight(name, "/"))
	if ext := path.Ext(name); slices.Contains([]string{".gz", ".zst", ".bz2"}, ext) {
		name = strings.TrimSuffix(name, ext)
	}
	return formatsByExtension[path.Ext(name)]
}

// guessFormat goes by the names in the command line, and failing that by a
// folder's first file. Under a metastore the process's own access may not look there.
func (f copyFlags) guessFormat(ctx context.Context, source string, governed bool) string {
	chosen := cmp.Or(append([]string{f.pattern, f.option("pathGlobFilter"), f.option("fileNamePattern")}, f.files...)...)
	format := cmp.Or(formatOf(chosen), formatOf(source))
	if format == "" && chosen == "" && !governed {
		if scope, err := ambientScope(source); err == nil {
			format = formatOf(firstFile(ctx, scope))
		}
	}
	return cmp.Or(format, "csv")
}

// firstFile names the first file that is not hidden in a folder or its key=value
// folders. If it cannot, the load will say why.
func firstFile(ctx context.Context, folder *credentials.Scope) string {
	for obj, err := range folder.List(ctx, "", nil) {
		if err != nil {
			break
		}
		switch name := obj.Location.Base(); {
		case strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "="):
		case !obj.Folder && (obj.Size == 0 || formatOf(name) == ""): // perhaps a marker
		case !obj.Folder:
			return name
		case strings.Contains(name, "="):
			if name := firstFile(ctx, folder.At(obj.Location)); name != "" {
				return name
			}
		}
	}
	return ""
}
