package parallel

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/filesource/driver"
)

// minRunBytes is the least input worth a worker, and so a data file, of its own.
const minRunBytes = 4 << 20

// A position is a place in the files taken end to end.
type position struct {
	index  int
	offset int64
}

func (p position) before(q position) bool {
	return p.index < q.index || p.index == q.index && p.offset < q.offset
}

// planRuns shares files among the workers as contiguous runs of about equal
// work. Where a run starts within a file, that start is a guess.
func planRuns(ctx context.Context, f driver.Format, files []driver.File, schema *arrow.Schema, opts Options) ([][]driver.Piece, error) {
	cuts := evenCuts(files, opts)
	for _, c := range cuts {
		if c.offset > 0 {
			files[c.index].KeepTop()
		}
	}
	err := exec.Each(ctx, exec.Items(cuts), len(cuts), func(ctx context.Context, _, i int, c position) (err error) {
		if c.offset == 0 {
			return nil
		}
		var offset int64
		if in := files[c.index]; !in.Skips.Any() { // only a whole piece can be left out
			offset, err = f.Cut(ctx, in, schema, c.offset)
		}
		if err != nil && !driver.InContent(err) { // the worker that meets a bad file reports it, in its turn
			return err
		}
		if offset == 0 && c.offset > files[c.index].Size/2 {
			cuts[i].index++
		}
		cuts[i].offset = offset
		return nil
	})
	if err != nil {
		return nil, err
	}
	var plan [][]driver.Piece
	var from position
	end := position{index: len(files)}
	for _, to := range append(cuts, end) {
		if from.before(to) {
			plan = append(plan, piecesBetween(files, from, to))
			from = to
		}
	}
	return plan, nil
}

// evenCuts returns where each run but the first would ideally start.
func evenCuts(files []driver.File, opts Options) []position {
	// Opening a file costs about as much as decoding this many bytes.
	perFile := opts.RunBytes / 512
	var total int64
	for _, f := range files {
		total += perFile + f.Size
	}
	n := min(int64(opts.Workers), total/opts.RunBytes)
	var cuts []position
	index, passed := 0, int64(0)
	for k := int64(1); k < n; k++ {
		target := total / n * k
		for passed+perFile+files[index].Size <= target {
			passed += perFile + files[index].Size
			index++
		}
		offset := target - passed - perFile
		// A sliver of a file is not worth the reads that entering the file takes.
		switch sliver := opts.RunBytes / 16; {
		case offset <= sliver:
			cuts = append(cuts, position{index, 0})
		case files[index].Size-offset <= sliver:
			cuts = append(cuts, position{index + 1, 0})
		default:
			cuts = append(cuts, position{index, offset})
		}
	}
	return cuts
}

func piecesBetween(files []driver.File, from, to position) []driver.Piece {
	var pieces []driver.Piece
	for at := from; at.before(to); at = (position{index: at.index + 1}) {
		p := driver.Piece{File: files[at.index], Index: at.index, Start: at.offset, Limit: driver.ToEnd}
		if at.index == to.index {
			p.Limit = to.offset
		}
		pieces = append(pieces, p)
	}
	return pieces
}
