package arrays

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// shortRun is the mean length below which runs are no faster to copy than rows.
const shortRun = 16

// A run is adjacent rows, as a filter leaves them if it drops few.
type run struct{ start, end int }

// longRuns splits rows into runs. It returns nil if those are short, or if a
// row is negative.
func longRuns(rows []int32) (runs []run) {
	for i := 0; i < len(rows); {
		first := i
		for i++; i < len(rows) && rows[i] == rows[i-1]+1; i++ {
		}
		if rows[first] < 0 || len(runs) >= len(rows)/shortRun {
			return nil
		}
		runs = append(runs, run{int(rows[first]), int(rows[first]) + i - first})
	}
	return runs
}

// takeRuns is Take for rows that make up the given runs.
func takeRuns(arr arrow.Array, rows []int32, runs []run) arrow.Array {
	t, parts := arr.DataType(), make([][]byte, len(runs))
	if t.ID() == arrow.STRING || t.ID() == arrow.BINARY {
		offsets, content := byteRanges(arr.Data())
		taken, at := make([]int32, len(rows)+1), 0
		for i, r := range runs {
			parts[i] = content[offsets[r.start]:offsets[r.end]]
			shift, ends := taken[at]-offsets[r.start], taken[at+1:]
			for j, end := range offsets[r.start+1 : r.end+1] {
				ends[j] = end + shift
			}
			at += r.end - r.start
		}
		return assemble(t, len(rows), validityOfRuns(arr, len(rows), runs), buffers(arrow.GetBytes(taken), bytes.Join(parts, nil)))
	}
	fixed, ok := t.(arrow.FixedWidthDataType)
	if !ok || t.ID() == arrow.BOOL {
		return Take(arr, rows)
	}
	width := fixed.Bytes()
	values := arr.Data().Buffers()[1].Bytes()[arr.Data().Offset()*width:]
	for i, r := range runs {
		parts[i] = values[r.start*width : r.end*width]
	}
	return assemble(t, len(rows), validityOfRuns(arr, len(rows), runs), buffers(bytes.Join(parts, nil)))
}

func validityOfRuns(arr arrow.Array, rows int, runs []run) validity {
	if arr.NullN() == 0 {
		return validity{}
	}
	bits, at := make([]byte, bitutil.BytesForBits(int64(rows))), 0
	for _, r := range runs {
		bitutil.CopyBitmap(arr.NullBitmapBytes(), arr.Data().Offset()+r.start, r.end-r.start, bits, at)
		at += r.end - r.start
	}
	return validity{memory.NewBufferBytes(bits), rows - bitutil.CountSetBits(bits, 0, rows)}
}
