package storage

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
)

const schemeFile = "file"

// A Location is the canonical name of a file or folder: all spellings of one
// place parse to equal values, so locations can be compared with == and used
// as map keys. The zero Location names nothing and contains nothing.
type Location struct {
	scheme, host string
	// path is decoded. It is empty for the root, and otherwise has a slash before
	// each segment and no segment that is empty, "." or "..".
	path string
}

// A scheme has two letters or more, which tells it from a Windows drive.
var urlPattern = regexp.MustCompile(`(?s)^([A-Za-z][A-Za-z0-9+.-]+)://([^/]*)(.*)$`)

// Parse reads a local path or a URL.
//
// A local path is taken literally, made absolute, and has its symbolic links
// resolved as far as it exists. In a URL, percent escapes are decoded once,
// while "?" and "#" are part of the name. Aliases get one scheme: s3a is s3,
// and az and abfs, with an account, are abfss. Locations are shown and stored,
// so one with a password, or signed as with a SAS, is refused.
func Parse(s string) (Location, error) { return parseWith(s, parseLocal) }

// ParseLiteral is Parse for text from a stranger, and never looks at the file
// system. A local path must be absolute and have no "..", and keeps its links.
func ParseLiteral(s string) (Location, error) { return parseWith(s, parseLiteral) }

func parseWith(s string, local func(string) (Location, error)) (Location, error) {
	loc, err := parse(s, local)
	if err != nil {
		return Location{}, fmt.Errorf("storage: location %q: %w", hideSecrets(s), err)
	}
	return loc, nil
}

func parse(s string, local func(string) (Location, error)) (Location, error) {
	if s == "" {
		return Location{}, errors.New("it is empty")
	}
	if strings.HasPrefix(s, "file:/") && !strings.HasPrefix(s, "file://") {
		s = "file://" + strings.TrimPrefix(s, "file:") // Hadoop's spelling
	}
	parts := urlPattern.FindStringSubmatch(s)
	if parts == nil {
		return local(s)
	}
	scheme, host := strings.ToLower(parts[1]), strings.ToLower(parts[2])
	if scheme != schemeFile && signaturePattern.MatchString(host+parts[3]) {
		return Location{}, errors.New("a location may not hold a SAS or another signature; give that as a credential")
	}
	name, err := url.PathUnescape(parts[3])
	if err != nil {
		return Location{}, fmt.Errorf("%w; write a percent sign as %%25", err)
	}
	if scheme != schemeFile {
		return parseRemote(scheme, host, name)
	}
	if host != "" && host != "localhost" {
		return Location{}, errors.New("a file URL needs three slashes before an absolute path")
	}
	return local(Location{scheme: schemeFile, path: name}.osPath())
}

func parseRemote(scheme, host, name string) (Location, error) {
	if host == "" {
		return Location{}, errors.New("it names no bucket or container")
	}
	// A secret key may have slashes in it, and so reach beyond what seems the host.
	if user, _, _ := strings.Cut(host, "@"); strings.Contains(user, ":") && strings.Contains(host+name, "@") {
		return Location{}, errors.New("a location may not hold a password")
	}
	switch scheme {
	case "s3a", "s3n":
		scheme = "s3"
	case "abfs", "abfss", "az":
		if strings.Contains(host, "@") { // else only a Provider knows the account
			scheme, host = "abfss", strings.Replace(host, ".blob.", ".dfs.", 1)
		}
	}
	return Location{scheme: scheme, host: host}.Join(strings.TrimLeft(name, "/"))
}

var (
	passwordPattern  = regexp.MustCompile(`(://[^/:@]*):[^@]*@`)
	signaturePattern = regexp.MustCompile(`(?is)\?(.*&)?(sig|signature|x-amz-signature)=.*`)
)

func hideSecrets(s string) string {
	return passwordPattern.ReplaceAllString(signaturePattern.ReplaceAllString(s, "?***"), "$1:***@")
}

// Scheme is "file" for a local path, and otherwise the URL's, in lower case.
func (l Location) Scheme() string { return l.scheme }

// Host is what stands between the scheme and the path, such as a bucket.
func (l Location) Host() string { return l.host }

// Path is the decoded path. It starts with a slash.
func (l Location) Path() string {
	if l.path == "" {
		return "/"
	}
	return l.path
}

// IsZero reports whether l names nothing.
func (l Location) IsZero() bool { return l.scheme == "" }

// String gives the spelling that people expect, which Parse reads back.
func (l Location) String() string {
	switch l.scheme {
	case "":
		return ""
	case schemeFile:
		return l.osPath()
	}
	name := strings.ReplaceAll(l.path, "%", "%25")
	if strings.Contains(l.host+name, "?") && signaturePattern.MatchString(l.host+name) { // a name that only looks signed
		name = strings.ReplaceAll(name, "=", "%3D")
	}
	return l.scheme + "://" + l.host + name
}

// URL gives the location as a percent-encoded URL. Stored formats hold this
// spelling, so it never changes.
func (l Location) URL() string {
	if l.IsZero() {
		return ""
	}
	return l.scheme + "://" + l.host + (&url.URL{Path: l.Path()}).EscapedPath()
}

// Base is the last segment, or "" for a root.
func (l Location) Base() string {
	_, base := path.Split(l.path)
	return base
}

// Parent is the folder that holds l. A root is its own parent.
func (l Location) Parent() Location {
	l.path = l.path[:max(0, strings.LastIndexByte(l.path, '/'))]
	return l
}

// Join gives the location of a literal, slash-separated name below l. It
// refuses a name that is absolute or has a "." or ".." segment.
func (l Location) Join(name string) (Location, error) {
	segments := strings.FieldsFunc(name, func(r rune) bool { return r == '/' })
	if strings.HasPrefix(name, "/") || strings.ContainsRune(name, 0) || slices.ContainsFunc(segments, l.isSpecial) {
		return Location{}, fmt.Errorf("%q is not a plain name below %s", name, l)
	}
	if len(segments) > 0 {
		l.path += "/" + strings.Join(segments, "/")
	}
	return l, nil
}

func (l Location) isSpecial(segment string) bool {
	return segment == "." || segment == ".." || l.scheme == schemeFile && hasOSSeparator(segment)
}

// child is Join for a name that is known to be plain.
func (l Location) child(name string) Location {
	l.path += "/" + name
	return l
}

// Contains reports whether other is l or lies below it, by whole segments.
func (l Location) Contains(other Location) bool {
	_, ok := l.Rel(other)
	return ok
}

// Rel gives the name that Join turns into other, if l contains other.
func (l Location) Rel(other Location) (string, bool) {
	if l.IsZero() || l.scheme != other.scheme || l.host != other.host {
		return "", false
	}
	rest, ok := strings.CutPrefix(other.path, l.path)
	if !ok || rest != "" && rest[0] != '/' {
		return "", false
	}
	return strings.TrimPrefix(rest, "/"), true
}

// MarshalText gives the URL.
func (l Location) MarshalText() ([]byte, error) { return []byte(l.URL()), nil }

// UnmarshalText is Parse, except that empty text is the zero Location.
func (l *Location) UnmarshalText(text []byte) (err error) {
	*l = Location{}
	if len(text) > 0 {
		*l, err = Parse(string(text))
	}
	return err
}
