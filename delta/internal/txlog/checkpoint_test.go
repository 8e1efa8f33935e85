package txlog

import (
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/internal/test/testenv"
	"github.com/levee/levee/storage/storagetest"
)

func TestLatestTxnWinsAndExpiresOnlyOnRequest(t *testing.T) {
	tbl := newTable(t).grow(0)
	tbl.commit(&action.Commit{Txns: []*action.Txn{{AppID: "job", Version: 9}, {AppID: "old", LastUpdated: new(int64(10))}}})
	tbl.commit(&action.Commit{Txns: []*action.Txn{{AppID: "job", Version: 7}, {AppID: "new", LastUpdated: new(int64(30))}}})
	tbl.checkpoint().cleanUp(2)
	same(t, tbl.latest().Txn("job").Version, 7)
	same(t, len(tbl.latest().Txns()), 3)

	must(tbl.grow(3).state.WriteCheckpoint(t.Context(), tbl.scope, CheckpointOptions{TxnsAfter: time.UnixMilli(20)}))
	same(t, tbl.latest().Txns(), []*action.Txn{{AppID: "new", LastUpdated: new(int64(30))}})
}

func TestCheckpointDropsExpiredTombstones(t *testing.T) {
	tbl := newTable(t).grow(3)
	tbl.commit(&action.Commit{Removes: []*action.Remove{file("f1").Remove(10, true), file("f2").Remove(30, true)}})
	s := must(tbl.state.WriteCheckpoint(t.Context(), tbl.scope, CheckpointOptions{TombstonesAfter: time.UnixMilli(20)}))
	same(t, collect(t, s.Tombstones(t.Context(), tbl.scope)), []*action.Remove{file("f2").Remove(30, true)})
	same(t, tbl.paths(s), "f3")
	same(t, s.CheckpointRows(), 4)
}

func TestHintNeverMovesBack(t *testing.T) {
	tbl := newTable(t).grow(1)
	old := tbl.state
	tbl.grow(2).checkpoint()
	same(t, must(old.WriteCheckpoint(t.Context(), tbl.scope, CheckpointOptions{})).CheckpointVersion(), 1)
	var got hint
	check(t, json.Unmarshal([]byte(tbl.get(hintName)), &got))
	same(t, got, hint{Version: 2, Size: 4, SizeInBytes: int64(len(tbl.get(classicName(2))))})
}

func TestNewHintDropsHadoopsChecksumOfTheOld(t *testing.T) {
	tbl := newLocalTable(t).grow(1)
	tbl.put(hadoopHintChecksum, "crc")
	tbl.checkpoint()
	_, err := tbl.scope.Get(t.Context(), hadoopHintChecksum)
	same(t, errors.Is(err, fs.ErrNotExist), true)
}

func TestCheckpointIsReplacedOnlyIfDamaged(t *testing.T) {
	tbl := newTable(t).grow(1)
	s := tbl.state
	write := func() { must(s.WriteCheckpoint(t.Context(), tbl.scope, CheckpointOptions{})) }
	write()
	same(t, slices.Contains(tbl.calls(write), "Create 1.checkpoint.parquet"), false)
	tbl.put(classicName(1), "PAR1")
	write()
	same(t, tbl.latest().CheckpointVersion(), 1)
}

func TestNoCheckpointOfACleanedUpVersion(t *testing.T) {
	tbl := newTable(t).grow(1)
	old := tbl.state
	tbl.grow(3).checkpoint().cleanUp(3)
	if _, err := old.WriteCheckpoint(t.Context(), tbl.scope, CheckpointOptions{}); err == nil {
		t.Error("no error")
	}
	same(t, must(Earliest(t.Context(), tbl.scope)), 3)
}

func TestEachCallOfACheckpointFails(t *testing.T) {
	build := func() *table { return newTable(t).grow(1).checkpoint().grow(2) }
	sample := build()
	for i := range sample.calls(func() { sample.checkpoint() }) {
		for _, fault := range []storagetest.Fault{storagetest.FailBefore, storagetest.FailAfter} {
			tbl := build()
			tbl.store.FailAt(i, fault)
			_, err := tbl.state.WriteCheckpoint(t.Context(), tbl.scope, CheckpointOptions{})
			wantError(t, err, storagetest.ErrInjected)
			tbl.store.Reset()
			same(t, tbl.paths(tbl.latest()), "f1 f2")
		}
	}
}

func TestOpeningLeavesTheFileActionsUnread(t *testing.T) {
	tbl := newTable(t).grow(1).inflate().checkpoint()
	content := []byte(tbl.get(classicName(2)))
	clear(content[len(content)/100 : len(content)*9/10])
	tbl.put(classicName(2), string(content))
	tbl.cleanUp(2)
	s := tbl.latest()
	same(t, s.CheckpointRows(), 303)
	_, err := tryCollect(s.Files(t.Context(), tbl.scope))
	wantError(t, err, ErrCorrupt, classicName(2))
}

// typedTable has a column of each type that has statistics, partitioned by day and at.
func typedTable(tbl *table, day string) *action.Add {
	var columns []string
	for _, column := range []string{"b byte", "h short", "i integer", "n long", "f float", "g double", "d decimal(38,2)", "s string", "t timestamp", "z timestamp_ntz", "c date", "day date", "at timestamp"} {
		name, typ, _ := strings.Cut(column, " ")
		columns = append(columns, `{"name":"`+name+`","type":"`+typ+`","nullable":true,"metadata":{}}`)
	}
	columns = append(columns, `{"name":"in","type":`+testSchema+`,"nullable":true,"metadata":{}}`)
	c := creation()
	c.Protocol = &action.Protocol{MinReaderVersion: 3, MinWriterVersion: 7, ReaderFeatures: []string{"timestampNtz"}, WriterFeatures: []string{"timestampNtz"}}
	c.Metadata.SchemaString = `{"type":"struct","fields":[` + strings.Join(columns, ",") + `]}`
	c.Metadata.PartitionColumns = []string{"day", "at"}
	c.Metadata.Configuration = map[string]string{"delta.checkpoint.writeStatsAsStruct": "true"}
	add := file("f")
	add.PartitionValues = action.PartitionValues{"day": day, "at": "2024-01-01T00:00:00.000001Z"}
	add.Stats = `{"numRecords":3,"minValues":{"b":-1,"h":2,"i":3,"n":9007199254740993,"f":0.5,"g":1e+300,"d":999999999999999999999999999999999999.90,"s":"a\"é",` +
		`"t":"9999-12-31T23:59:59.123Z","z":"2024-01-01T00:00:00.5","c":"0001-01-01","in":{"x":7}},"maxValues":{"s":""},"nullCount":{"in":{"x":0}},"tightBounds":false}`
	c.Adds = []*action.Add{add}
	tbl.commit(c)
	return add
}

func TestTypedColumnsAloneGiveTheSameAdd(t *testing.T) {
	tbl := newTable(t)
	want := typedTable(tbl, "2024-02-29")
	k := must(addKindFor(tbl.state.Protocol(), tbl.state.Metadata()))
	bare := *k
	bare.write = func(w *rowWriter, a action.Action) {
		addKind.write(w, action.Action{Add: file(a.Add.Path)})
		appendStatistic(w.field(), json.RawMessage(a.Add.Stats))
		partitions := w.column.FieldBuilder(w.next).(*array.StructBuilder).Type().(*arrow.StructType)
		w.err = appendPartitions(w.nested(), partitions.Fields(), a.Add)
	}
	var out strings.Builder
	w := must(newCheckpointWriter(&out, schemaOf(checkpointKinds(k, false))))
	tbl.state.writeTableActions(w, CheckpointOptions{})
	w.write(&bare, action.Action{Add: want})
	check(t, w.close())
	tbl.put(classicName(0), out.String())
	same(t, tbl.latest().CheckpointVersion(), 0)
	same(t, collect(t, tbl.latest().Files(t.Context(), tbl.scope)), []*action.Add{want})
}

func TestBadPartitionValueFailsATypedCheckpoint(t *testing.T) {
	tbl := newTable(t)
	typedTable(tbl, "2023-02-29")
	_, err := tbl.state.WriteCheckpoint(t.Context(), tbl.scope, CheckpointOptions{})
	if err == nil || !strings.Contains(err.Error(), `"day"`) {
		t.Fatalf("got %v", err)
	}
	same(t, tbl.latest().CheckpointVersion(), -1)
}

func FuzzCheckpoint(f *testing.F) {
	seed := newTable(f)
	typedTable(seed, "2024-02-29")
	f.Add([]byte(seed.checkpoint().get(classicName(0))))
	f.Fuzz(func(t *testing.T, content []byte) {
		tbl := newTable(t)
		tbl.put(classicName(0), string(content))
		s, err := Latest(t.Context(), tbl.scope)
		if err == nil {
			_, err = tryCollect(s.Files(t.Context(), tbl.scope))
		}
		if err != nil && !errors.Is(err, ErrCorrupt) {
			t.Fatal(err)
		}
	})
}

func TestCheckpointTypesAreExact(t *testing.T) {
	tbl := newLocalTable(t).grow(1).checkpoint()
	same(t, testenv.Python(t, `
import sys, pyarrow.parquet as pq
t = pq.read_table(sys.argv[1])
print(*t.column_names)
print(*(t.schema.field(c).type.field(f).type for c, f in [("protocol", "minReaderVersion"), ("add", "size"), ("add", "stats")]))
for row in t.to_pylist():
    print({k: v for k, v in row.items() if v and k == "protocol"} or (row["add"] or {}).get("partitionValues") if not row["metaData"] else row["metaData"]["format"])
`, tbl.scope.Location().String()+"/"+classicName(1)), `txn add remove metaData protocol domainMetadata
int32 int64 string
{'protocol': {'minReaderVersion': 1, 'minWriterVersion': 2, 'readerFeatures': None, 'writerFeatures': None}}
{'provider': 'parquet', 'options': []}
[]
`)
}

func TestDeltaRSReadsOurCheckpoints(t *testing.T) {
	for _, v2 := range []bool{false, true} {
		tbl := newLocalTable(t)
		typedTable(tbl, "")
		gone := file("gone")
		c := &action.Commit{Removes: []*action.Remove{gone.Remove(time.Now().UnixMilli(), true)}, Txns: []*action.Txn{{AppID: "job", Version: 7}}}
		if v2 {
			features := []string{"timestampNtz", "v2Checkpoint"}
			c.Protocol = &action.Protocol{MinReaderVersion: 3, MinWriterVersion: 7, ReaderFeatures: features, WriterFeatures: features}
		}
		tbl.commit(c)
		must(tbl.state.WriteCheckpoint(t.Context(), tbl.scope, CheckpointOptions{V2: v2}))
		tbl.cleanUp(1)
		same(t, testenv.Python(t, `
import sys, pyarrow as pa, deltalake
t = deltalake.DeltaTable(sys.argv[1])
[add] = pa.table(t.get_add_actions(flatten=True)).to_pylist()
print(t.version(), t.transaction_version("job"), *(add[k] for k in "path num_records min.n min.d min.t partition.day partition.at".split()))
`, tbl.scope.Location().String()), "1 7 f 3 9007199254740993 999999999999999999999999999999999999.90 9999-12-31 23:59:59.123000+00:00 None 2024-01-01 00:00:00.000001+00:00\n")
	}
}
