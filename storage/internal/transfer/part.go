package transfer

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
)

const blockSize = 32 << 10

type block [blockSize]byte

var (
	blockPool = sync.Pool{New: func() any { return new(block) }}
	// blocksHeld counts those in all the parts of this process.
	blocksHeld atomic.Int64
)

// takeBlock returns nil once parts hold what one busy upload for each processor
// needs, or four at most. Waiting for memory could deadlock: one goroutine may have many files
// open, none of them yet as long as a part.
func takeBlock() *block {
	limit := int64(min(max(2, runtime.GOMAXPROCS(0)), 4)) * (partsInFlight + 1) * partSize / blockSize
	if blocksHeld.Add(1) > limit {
		blocksHeld.Add(-1)
		return nil
	}
	return blockPool.Get().(*block)
}

// A part gathers bytes until they are sent: in blocks while there are any, and
// from then on in a temporary file.
type part struct {
	// The HTTP client may still be reading a request that has failed, so ReadAt
	// can race with release.
	mu       sync.Mutex
	blocks   []*block
	overflow *os.File
	size     int64
	released bool
}

// joined are parts end to end. All but the last are full.
type joined []*part

func (j joined) body() *io.SectionReader {
	return io.NewSectionReader(j, 0, int64(len(j)-1)*partSize+j[len(j)-1].size)
}

func (j joined) ReadAt(buf []byte, offset int64) (n int, err error) {
	for n < len(buf) && err == nil {
		at := offset + int64(n)
		var read int
		read, err = j[at/partSize].ReadAt(buf[n:min(len(buf), n+int(partSize-at%partSize))], at%partSize)
		n += read
	}
	return n, err
}

func (p *part) inBlocks() int64 { return int64(len(p.blocks)) * blockSize }

func (p *part) append(data []byte) error {
	for len(data) > 0 && p.overflow == nil {
		if p.size == p.inBlocks() {
			b := takeBlock()
			if b == nil {
				break
			}
			p.blocks = append(p.blocks, b)
		}
		n := copy(p.blocks[len(p.blocks)-1][p.size%blockSize:], data)
		p.size, data = p.size+int64(n), data[n:]
	}
	if len(data) == 0 {
		return nil
	}
	if err := p.spill(data); err != nil {
		return fmt.Errorf("hold a part in a temporary file: %w", err)
	}
	return nil
}

func (p *part) spill(data []byte) (err error) {
	if p.overflow == nil {
		if p.overflow, err = os.CreateTemp("", "levee-upload-"); err != nil {
			return err
		}
		if runtime.GOOS != "windows" { // so that a crash leaves nothing
			_ = os.Remove(p.overflow.Name())
		}
	}
	n, err := p.overflow.Write(data)
	p.size += int64(n)
	return err
}

func (p *part) ReadAt(buf []byte, offset int64) (n int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.released {
		return 0, fs.ErrClosed
	}
	for held := min(p.size, p.inBlocks()); n < len(buf) && offset < held; {
		start := offset % blockSize
		copied := copy(buf[n:], p.blocks[offset/blockSize][start:min(blockSize, start+held-offset)])
		n, offset = n+copied, offset+int64(copied)
	}
	if n == len(buf) {
		return n, nil
	}
	if p.overflow == nil {
		return n, io.EOF
	}
	read, err := p.overflow.ReadAt(buf[n:], offset-p.inBlocks())
	return n + read, err
}

func (p *part) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, b := range p.blocks {
		blockPool.Put(b)
	}
	blocksHeld.Add(-int64(len(p.blocks)))
	if p.overflow != nil {
		_ = p.overflow.Close()
		if runtime.GOOS == "windows" {
			_ = os.Remove(p.overflow.Name())
		}
	}
	p.blocks, p.overflow, p.released = nil, nil, true
}
