// Floor does only what no loader can avoid: on every core it reads a share of a CSV
// file, and writes a share of the pages that a load made of it, durably. It prints
// the seconds of that with the pages as they are, and with Snappy compressing each anew.
//
//	floor CSV TABLE OUTPUT
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/sync/errgroup"

	"github.com/levee/levee/credentials"
)

type page struct{ stored, plain []byte }

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) != 3 {
		return errors.New("usage: floor CSV TABLE OUTPUT")
	}
	files, err := filepath.Glob(filepath.Join(args[1], "*.parquet"))
	if err != nil {
		return err
	}
	var pages []page
	for _, file := range files {
		if pages, err = appendPages(pages, file); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	if len(pages) == 0 {
		return fmt.Errorf("%s has no pages", args[1])
	}
	for _, compress := range []bool{false, true} {
		runtime.GC()
		start, workers := time.Now(), runtime.GOMAXPROCS(0)
		var group errgroup.Group
		for i := range workers {
			group.Go(func() error {
				share := pages[i*len(pages)/workers : (i+1)*len(pages)/workers]
				output := credentials.Local(filepath.Join(args[2], fmt.Sprint(compress, i)))
				return errors.Join(read(args[0], int64(i), int64(workers)), write(ctx, output, share, compress))
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		fmt.Println(time.Since(start).Seconds())
	}
	return nil
}

func appendPages(pages []page, file string) ([]page, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var footer format.FileMetaData
	end := len(data) - 8
	if err := thrift.Unmarshal(new(thrift.CompactProtocol), data[end-int(binary.LittleEndian.Uint32(data[end:])):end], &footer); err != nil {
		return nil, err
	}
	for _, group := range footer.RowGroups {
		for _, column := range group.Columns {
			start := cmp.Or(column.MetaData.DictionaryPageOffset, column.MetaData.DataPageOffset)
			if pages, err = appendChunk(pages, data[start:][:column.MetaData.TotalCompressedSize]); err != nil {
				return nil, err
			}
		}
	}
	return pages, nil
}

func appendChunk(pages []page, chunk []byte) (_ []page, err error) {
	rest := bytes.NewBuffer(chunk)
	decoder := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(rest))
	for rest.Len() > 0 {
		var header format.PageHeader
		if err := decoder.Decode(&header); err != nil {
			return nil, err
		}
		p := page{stored: rest.Next(int(header.CompressedPageSize))}
		if p.plain, err = s2.Decode(nil, p.stored); err != nil {
			return nil, err
		}
		pages = append(pages, p)
	}
	return pages, nil
}

func read(file string, share, shares int64) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	size, err := f.Seek(0, io.SeekEnd)
	section, block := io.NewSectionReader(f, share*size/shares, size/shares+1), make([]byte, 256<<10)
	for err == nil {
		_, err = section.Read(block)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func write(ctx context.Context, file *credentials.Scope, pages []page, compress bool) error {
	w, err := file.Create(ctx, "pages")
	if err != nil {
		return err
	}
	defer w.Abort()
	var buffer []byte
	for _, p := range pages {
		if compress {
			buffer = s2.EncodeSnappy(buffer[:cap(buffer)], p.plain)
			p.stored = buffer
		}
		if _, err := w.Write(p.stored); err != nil {
			return err
		}
	}
	return w.Close()
}
