package join

import (
	"cmp"
	"context"
	"sync"
)

const fanout = 32

// partitions are both sides on disk, split by hash so that pairs stay together.
type partitions struct {
	level          uint64 // each splits by another function of the hash
	source, target [fanout]spilled
	locks          [fanout]sync.Mutex
}

// scatter adds rows to one side. It is safe for concurrent use.
func (p *partitions) scatter(to *[fanout]spilled, k keyed) error {
	var rows [fanout][]int32
	for row, hash := range k.hashes {
		i := mix(p.level, hash) % fanout
		rows[i] = append(rows[i], int32(row))
	}
	for i := range rows {
		if len(rows[i]) == 0 {
			continue
		}
		part := k.take(rows[i])
		p.locks[i].Lock()
		err := to[i].write(part)
		p.locks[i].Unlock()
		if err != nil {
			return err
		}
	}
	return nil
}

// join visits all that comes of one partition, and frees it.
func (p *partitions) join(ctx context.Context, i int, budget int64, on *condition, v Visitor) error {
	source, target := &p.source[i], &p.target[i]
	defer p.free(i)
	if source.bytes > budget && source.mixed && target.bytes > budget {
		return p.subdivide(ctx, i, budget, on, v)
	}
	// One key's rows cannot be split, and a small target is cheap to read again:
	// the source meets all of the target, a budget's worth at a time.
	var held []keyed
	var bytes int64
	for part, err := range source.all() {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if held, bytes = append(held, part), bytes+part.size(); bytes >= budget {
			if err := joinHeld(ctx, held, target, on, v); err != nil {
				return err
			}
			held, bytes = nil, 0
		}
	}
	return joinHeld(ctx, held, target, on, v)
}

// free keeps the source's first split, for [Join.Source].
func (p *partitions) free(i int) {
	if p.target[i].file.Discard(); p.level > 0 {
		p.source[i].file.Discard()
	}
}

func joinHeld(ctx context.Context, source []keyed, target *spilled, on *condition, v Visitor) error {
	if len(source) == 0 {
		return nil
	}
	t, err := newTable(source, on)
	if err != nil {
		return err
	}
	err = inBatches(ctx, target, func(k keyed) error { return t.probe(ctx, k, v) })
	if err != nil {
		return err
	}
	return t.unmatched(ctx, 0, t.Len, v)
}

func (p *partitions) subdivide(ctx context.Context, i int, budget int64, on *condition, v Visitor) error {
	finer := &partitions{level: p.level + 1}
	defer finer.discard()
	err := inBatches(ctx, &p.source[i], func(k keyed) error { return finer.scatter(&finer.source, k) })
	if err == nil {
		err = inBatches(ctx, &p.target[i], func(k keyed) error { return finer.scatter(&finer.target, k) })
	}
	p.free(i)
	for part := 0; part < fanout && err == nil; part++ {
		err = finer.join(ctx, part, budget, on, v)
	}
	return err
}

// inBatches visits spilled rows, and puts their small pieces together first.
func inBatches(ctx context.Context, p *spilled, visit func(keyed) error) error {
	var held []keyed
	var rows, bytes int64
	flush := func() error {
		if err := ctx.Err(); err != nil || len(held) == 0 {
			return err
		}
		k, err := concatenate(held)
		if held, rows, bytes = nil, 0, 0; err != nil {
			return err
		}
		return visit(k)
	}
	for part, err := range p.all() {
		if err != nil {
			return err
		}
		held, rows, bytes = append(held, part), rows+int64(part.Len), bytes+part.size()
		if rows >= batchRows || bytes >= batchBytes {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

func (p *partitions) discard() {
	for i := range fanout {
		p.source[i].file.Discard()
		p.target[i].file.Discard()
	}
}
