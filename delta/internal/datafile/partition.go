package datafile

import (
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/internal/format/parquet/pqwrite"
)

// A partition fills files with the rows of one partition, in order. Different
// partitions of a Writer may work at once.
type partition struct {
	writer *Writer
	key    string
	values action.PartitionValues

	pending []stretch // of the batches in hand
	encoder *pqwrite.Encoder
	// held are row groups, after those of files, that are too little for a file of their own.
	held      []*pqwrite.RowGroup
	heldBytes int64
	file      *openFile
	files     []File

	rowsSeen, lastBatch int
}

// encode takes the pending rows, while so many partitions are open.
func (p *partition) encode(partitions int) (err error) {
	if p.encoder == nil {
		if p.encoder, err = p.writer.newEncoder(partitions, p.add); err != nil {
			return err
		}
	}
	for _, s := range p.pending {
		if err := p.encoder.WriteRows(s.stored, s.from, s.to); err != nil {
			return err
		}
	}
	clear(p.pending)
	p.pending = p.pending[:0]
	return nil
}

// add takes the next row group.
func (p *partition) add(g *pqwrite.RowGroup) error {
	w := p.writer
	p.held, p.heldBytes = append(p.held, g), p.heldBytes+g.Size()
	if p.file == nil && w.shelf.takes(g, w.worthAFile()-p.heldBytes) {
		return nil
	}
	for _, g := range p.held {
		if p.file == nil {
			p.file = w.newFile(p.values)
		}
		w.shelf.remove(g)
		if err := p.file.parquet.Append(g); err != nil {
			return err
		}
		if p.file.parquet.Size()+g.Size()/2 >= w.TargetSize { // another like it would miss the target by more
			if err := p.finishFile(); err != nil {
				return err
			}
		}
	}
	p.held, p.heldBytes = nil, 0
	return nil
}

func (p *partition) finishFile() error {
	if p.file == nil {
		return nil
	}
	file, err := p.writer.finish(p.file)
	p.file, p.files = nil, append(p.files, file)
	return err
}

func (p *partition) memory() int64 {
	if p.encoder == nil {
		return 0
	}
	return p.encoder.Memory()
}

func (p *partition) flush() error {
	if p.encoder == nil {
		return nil
	}
	return p.encoder.Flush()
}

func (p *partition) close() error {
	if err := p.flush(); err != nil {
		return err
	}
	p.encoder = nil
	return p.finishFile()
}
