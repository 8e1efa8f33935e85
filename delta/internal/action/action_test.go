package action

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
)

const fullEntry = `{"commitInfo":{"inCommitTimestamp":2,"timestamp":1,"userName":"u","operation":"WRITE","operationParameters":{"predicate":"a < b"},"readVersion":0,"isolationLevel":"Serializable","isBlindAppend":false,"operationMetrics":{"n":"1"},"userMetadata":"m","tags":{"t":"v"},"engineInfo":"e","txnId":"x"}}
{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":[],"writerFeatures":["rowTracking"]}}
{"metaData":{"id":"i","name":"n","description":"d","format":{"provider":"parquet","options":{}},"schemaString":"{}","partitionColumns":["p"],"configuration":{"k":"v"},"createdTime":0}}
{"txn":{"appId":"job","version":0,"lastUpdated":5}}
{"domainMetadata":{"domain":"d","configuration":"","removed":true}}
{"cdc":{"path":"c","partitionValues":{},"size":1,"dataChange":false}}
{"remove":{"path":"f","deletionTimestamp":3,"dataChange":true,"extendedFileMetadata":true,"partitionValues":{},"size":0}}
{"add":{"path":"f","partitionValues":{"p":null,"q":"é"},"size":9007199254740993,"modificationTime":4,"dataChange":false,"stats":"{}","tags":{"t":"v"},"deletionVector":{"storageType":"u","pathOrInlineDv":"ab<&","offset":0,"sizeInBytes":34,"cardinality":1},"baseRowId":0,"defaultRowCommitVersion":0,"clusteringProvider":"liquid"}}
`

func decode(t *testing.T, text string) *Commit {
	t.Helper()
	c, err := Decode(iotest.OneByteReader(strings.NewReader(text)))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func wantEncoding(t *testing.T, c *Commit, want string) {
	t.Helper()
	got, err := c.Encode()
	if diff := cmp.Diff(want, string(got)); err != nil || diff != "" {
		t.Errorf("error %v, (-want +got):\n%s", err, diff)
	}
}

func TestEveryFieldSurvives(t *testing.T) {
	wantEncoding(t, decode(t, fullEntry), fullEntry)
	wantEncoding(t, decode(t, strings.TrimSpace(strings.ReplaceAll(fullEntry, "\n", "\r\n\r\n"))), fullEntry)
}

func TestZeroValuesAreWrittenAsTheProtocolAsks(t *testing.T) {
	wantEncoding(t, &Commit{
		Protocol: &Protocol{MinReaderVersion: 1, MinWriterVersion: 7, ReaderFeatures: []string{}},
		Metadata: &Metadata{ID: "i"},
		Removes:  []*Remove{(&Add{Path: "old"}).Remove(1, true)},
		Adds:     []*Add{{Path: "new"}},
	}, `{"protocol":{"minReaderVersion":1,"minWriterVersion":7,"writerFeatures":[]}}
{"metaData":{"id":"i","format":{"provider":"parquet","options":{}},"schemaString":"","partitionColumns":[],"configuration":{}}}
{"remove":{"path":"old","deletionTimestamp":1,"dataChange":true,"extendedFileMetadata":true,"partitionValues":{},"size":0}}
{"add":{"path":"new","partitionValues":{},"size":0,"modificationTime":0,"dataChange":false}}
`)
}

func TestUnknownFieldsAndActionsAreIgnored(t *testing.T) {
	got := decode(t, `{"future":{"path":1}}`+"\n"+`{"txn":{"appId":"a","version":1,"new":[{}]},"add":null}`)
	if diff := cmp.Diff(&Commit{Txns: []*Txn{{AppID: "a", Version: 1}}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRemoveChangesDataUnlessItSaysNot(t *testing.T) {
	c := decode(t, `{"remove":{"path":"a"}}`+"\n"+`{"remove":{"path":"b","dataChange":false}}`)
	if !c.Removes[0].DataChange || c.Removes[1].DataChange {
		t.Errorf("got %+v and %+v", c.Removes[0], c.Removes[1])
	}
}

func TestCommitInfoHoldsAnyJSON(t *testing.T) {
	for text, want := range map[string]*CommitInfo{
		`[1]`: {},
		`{"timestamp":"noon","readVersion":{},"isBlindAppend":7,"operationMetrics":[],"userName":null}`: {},
		`{"timestamp":"12","operationParameters":{"by":["a"],"n":1.50,"s":"x"}}`: {
			Timestamp: 12, OperationParameters: map[string]string{"by": `["a"]`, "n": "1.50", "s": "x"}},
	} {
		if diff := cmp.Diff(want, decode(t, `{"commitInfo":`+text+`}`).Info); diff != "" {
			t.Errorf("%s: %s", text, diff)
		}
	}
}

func TestBadEntries(t *testing.T) {
	for text, want := range map[string]string{
		"":                        "line 1: the file is empty",
		"\n \n":                   "line 1: the file is empty",
		"{}\n\n{\"add\":{\"pa":    "line 3: unexpected end",
		"null":                    "not a JSON object",
		"\x00\x00":                "not a JSON object",
		"{\"x\":\"\xff\"}":        "UTF-8",
		`{"remove":{}}`:           "remove has no path",
		`{"cdc":{"size":1}}`:      "cdc has no path",
		`{"metaData":{}}`:         "metaData has no id",
		`{"domainMetadata":{}}`:   "domainMetadata has no domain",
		`{"txn":{"version":1}}`:   "txn has no appId",
		`{"txn":{"appId":"a"}}`:   "txn has no version",
		`{"add":{"size":"1"}}`:    "size",
		`{"add":{"path":"f"}}`:    "add has no size",
		`{"sidecar":{"tags":{}}}`: "sidecar has no path",

		`{"protocol":{"minReaderVersion":1}}`:              "no minWriterVersion",
		`{"add":{"path":"f","size":1}}`:                    "add has no dataChange",
		`{"add":{"path":"f","size":-1,"dataChange":true}}`: "size -1",
		`{"remove":{"path":"f","deletionVector":{}}}`:      "vector with no location",
		strings.Repeat("x", maxLineBytes+1):                "longer than 64 MiB",
	} {
		_, err := Decode(strings.NewReader(text))
		if !errors.As(err, new(*LineError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestFailedReadIsNotBadContent(t *testing.T) {
	for cut := range len(fullEntry) {
		_, err := Decode(io.MultiReader(strings.NewReader(fullEntry[:cut]), iotest.ErrReader(io.ErrUnexpectedEOF)))
		if !errors.Is(err, io.ErrUnexpectedEOF) || errors.As(err, new(*LineError)) {
			t.Fatalf("cut at %d: %v", cut, err)
		}
	}
}

func TestEncodeRefuses(t *testing.T) {
	vector := &DeletionVector{StorageType: "i", PathOrInlineDV: "x"}
	for want, c := range map[string]*Commit{
		"at least one":     {},
		"has no path":      {Adds: []*Add{{}}},
		`added file "a b"`: {Adds: []*Add{{Path: "a b"}, {Path: "a%20b", DeletionVector: vector}}},
		`the file "f"`:     {Adds: []*Add{{Path: "f"}}, Removes: []*Remove{{Path: "f"}}},
		`application "a"`:  {Txns: []*Txn{{AppID: "a"}, {AppID: "a"}}},
		"not valid UTF-8":  {Txns: []*Txn{{AppID: "\xff"}}},
		`column "p"`:       {Adds: []*Add{{Path: "f", PartitionValues: PartitionValues{"p": "\xff"}}}},
	} {
		if _, err := c.Encode(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for line := range strings.Lines(fullEntry) {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := Decode(bytes.NewReader(data))
		if err != nil {
			if !errors.As(err, new(*LineError)) {
				t.Fatalf("no line in %v", err)
			}
			return
		}
		if encoded, err := c.Encode(); err == nil {
			wantEncoding(t, decode(t, string(encoded)), string(encoded))
		}
	})
}
