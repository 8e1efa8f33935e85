package delta

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/levee/levee/delta/internal/action"
)

// Auto compaction works in tiers. A new file is in tier 0, and tierFiles small files of one tier are
// merged into the next. So of n files that were written, a row is rewritten log n times at most.
const (
	tierTag   = "levee.tier"
	tierFiles = 10
	maxTier   = 19 // an int64 counts no more files
	// autoCompactFiles is how many small files a partition has before an ordinary write merges any, as in Spark.
	autoCompactFiles = 50
)

const notCompacted = "small files were not compacted"

// A partitionSet has the keys of some partitions. Nil stands for all.
type partitionSet map[string]bool

func (tx *Tx) partitionKey(f *action.Add) (string, error) {
	values, err := tx.def.Canonical(f.PartitionValues)
	return jsonText(map[string]string(values)), err
}

// writtenPartitions gives those in which the transaction has new files.
func (tx *Tx) writtenPartitions() partitionSet {
	written := partitionSet{}
	for _, w := range tx.writers {
		for _, f := range w.files {
			if key, err := tx.partitionKey(f.Add); err == nil && !w.changes {
				written[key] = true
			}
		}
	}
	return written
}

func tierOf(f *action.Add) int {
	tier, _ := strconv.Atoi(f.Tags[tierTag])
	return min(max(tier, 0), maxTier)
}

// tagTier puts the last file of a merge, which alone may be small, in the tier above its first source.
func (o *optimizer) tagTier(w *Writer, from []*action.Add) {
	if o.tiered && len(w.files) > 0 {
		tagFile(w.files[len(w.files)-1].Add, tierTag, strconv.Itoa(tierOf(from[0])+1))
	}
}

// dueMerges picks files to merge, in those of some partitions that have at least so many small ones.
// Each list starts with its highest tier, which holds the oldest rows.
func (o *optimizer) dueMerges(ctx context.Context, among partitionSet, least int) (merges [][]*action.Add, _ error) {
	small := map[string][]*action.Add{}
	for f, err := range o.tx.base.state.Files(ctx, o.tx.scope) {
		if err != nil {
			return nil, err
		}
		if !o.isSmall(f) || f.Tags[cubeTag] != "" || f.ClusteringProvider != "" { // sorted files stay sorted
			continue
		}
		if key, err := o.tx.partitionKey(f); err == nil && (among == nil || among[key]) {
			small[key] = append(small[key], f)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(small)) {
		if len(small[key]) < least {
			continue
		}
		var tiers [maxTier + 2][]*action.Add
		for _, f := range small[key] {
			tiers[tierOf(f)] = append(tiers[tierOf(f)], f)
		}
		// A merge whose file would fill the next tier takes that tier too.
		var merge []*action.Add
		for _, files := range tiers {
			if len(files)+min(len(merge), 1) >= tierFiles {
				merge = slices.Concat(files, merge)
			} else if merge != nil {
				merges, merge = append(merges, merge), nil
			}
		}
	}
	return merges, nil
}

// autoCompact commits the merges that are due. To lose their files to another writer is no failure.
func (t *Table) autoCompact(ctx context.Context, among partitionSet, least int) error {
	plain := *t
	plain.apps, plain.step, plain.note = nil, nil, ""
	var result OptimizeResult
	_, err := operate(ctx, &plain, opOptimize, &result, func(tx *Tx) (summary, error) {
		tx.rearranging = true
		o := &optimizer{tx: tx, target: tx.def.TargetFileSize(), tiered: true}
		merges, err := o.dueMerges(ctx, among, least)
		if err == nil {
			_, err = o.compact(ctx, merges)
		}
		result.FileCounts = tx.counts()
		parameters := optimizeParameters(nil, &OptimizeOptions{})
		parameters["auto"] = "true"
		return summary{operation: "OPTIMIZE", parameters: parameters, metrics: o.metrics(&result), evenIfEmpty: t.isProtected()}, err
	})
	if err == nil || errors.Is(err, ErrConflict) || ctx.Err() != nil {
		return nil
	}
	t.warn(ctx, notCompacted, err)
	return err
}

// CompactThrough is for the options of a handle that reaches a protected table's files without a guard.
// Auto compaction then goes through the handle that guarded gives.
func (internalTable) CompactThrough(opts *Options, guarded func(context.Context) (*Table, error)) {
	opts.guarded = guarded
}

// compactionAfter gives what follows an ordinary write once it has landed. That cannot fail the write.
func (tx *Tx) compactionAfter() func(context.Context, *Snapshot) {
	t, writes := tx.table, len(tx.writers) > 0 || tx.policy != nil
	if on, _ := tx.def.AutoCompact(); !on || !writes || tx.rearranging || tx.streaming || tx.redefined || tx.creating || t.withholds {
		return func(context.Context, *Snapshot) {}
	} else if t.isProtected() || t.opts.guarded != nil {
		return t.compactByVersion
	}
	among := tx.writtenPartitions()
	// It looks with the write's own grant, so that the audit log hears of an OPTIMIZE only when one is due.
	return func(ctx context.Context, landed *Snapshot) {
		o := &optimizer{tx: &Tx{scope: tx.scope, base: landed, def: landed.def}, target: landed.def.TargetFileSize()}
		if merges, err := o.dueMerges(ctx, among, autoCompactFiles); err != nil {
			t.warn(ctx, notCompacted, err)
		} else if len(merges) > 0 {
			_ = t.autoCompact(ctx, among, autoCompactFiles) // it is logged
		}
	}
}

// compactByVersion is for a protected table, where to go by the files would tell of those that hold hidden rows.
func (t *Table) compactByVersion(ctx context.Context, landed *Snapshot) {
	if landed.Version()%tierFiles != 0 {
		return
	}
	if t.opts.guarded == nil {
		_ = t.autoCompact(ctx, nil, autoCompactFiles) // it is logged
	} else if guarded, err := t.opts.guarded(ctx); err != nil {
		t.warn(ctx, notCompacted, err)
	} else {
		guarded.compactByVersion(ctx, landed)
	}
}

// A compactor merges a Stream's files beside its commits.
type compactor struct {
	wake, ended chan struct{}
	commits     int // that wrote files

	mu      sync.Mutex
	touched partitionSet // since it last looked
}

// refusedRounds is how many a compactor sits out after a refusal, each of which is audited and logged.
const refusedRounds = 100

func (t *Table) startCompactor(ctx context.Context) *compactor {
	c := &compactor{wake: make(chan struct{}, 1), ended: make(chan struct{}), touched: partitionSet{}}
	go func() {
		defer close(c.ended)
		resting := 0
		for range c.wake {
			c.mu.Lock()
			among := c.touched
			c.touched = partitionSet{}
			c.mu.Unlock()
			if on, set := t.lastSeen().def.AutoCompact(); set && !on || len(among) == 0 {
				continue
			}
			if resting > 0 {
				resting--
			} else if errors.Is(t.autoCompact(ctx, among, tierFiles), fs.ErrPermission) {
				resting = refusedRounds
			}
		}
	}()
	return c
}

// note hears of each commit. To list the files has a cost, so it waits for as many as fill a tier.
func (c *compactor) note(written partitionSet) {
	if len(written) == 0 {
		return
	}
	c.mu.Lock()
	maps.Copy(c.touched, written)
	c.mu.Unlock()
	if c.commits++; c.commits%tierFiles == 0 {
		c.look()
	}
}

func (c *compactor) look() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// finish looks once more, for the sake of jobs that make few commits.
func (c *compactor) finish() {
	c.look()
	close(c.wake)
}
