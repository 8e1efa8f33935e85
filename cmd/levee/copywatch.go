package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/external"
	"github.com/levee/levee/internal/format/render"
	"github.com/levee/levee/storage"
)

func (f copyFlags) checkWatch(changed func(flag string) bool) error {
	for _, name := range []string{"force", "files", "validate", "validate-rows"} {
		if f.watch && changed(name) {
			return usagef("--watch cannot be combined with --%s", name)
		}
	}
	switch {
	case !f.watch && (changed("interval") || changed("settle")):
		return usagef("--interval and --settle need --watch")
	case f.interval <= 0:
		return usagef("--interval must be more than 0")
	case f.settle < 0:
		return usagef("--settle cannot be negative")
	}
	return nil
}

// awaitFile returns once a source has a file, whose name can then tell the format. Any other failure is the watch's to report.
func (f copyFlags) awaitFile(ctx context.Context, source string) error {
	scope, err := ambientScope(source)
	if err != nil {
		return err
	}
	src, err := external.Open(scope, "binaryfile", nil)
	for err == nil && ctx.Err() == nil {
		if _, err := src.Files(ctx); !errors.Is(err, external.ErrNoFiles) {
			break
		}
		select {
		case <-time.After(f.interval):
		case <-ctx.Done():
		}
	}
	return err
}

// runWatch prints a line or a row for each load, until ctx ends.
func (f copyFlags) runWatch(ctx context.Context, out *output, into copyTarget, table string, load *copyinto.LoadOptions) error {
	var rows render.Writer
	out.prompt = true
	opts := &copyinto.WatchOptions{LoadOptions: *load, Interval: f.interval, Settle: f.settle}
	if f.settle == 0 {
		opts.Settle = -1
	}
	opts.OnError = func(file storage.Location, err error) error {
		if file.IsZero() {
			report("warning", fmt.Errorf("%w (trying again)", err))
		} else {
			report("warning", fmt.Errorf("%w (%s is set aside, and will be tried again)", err, file.Base()))
		}
		return nil
	}
	opts.OnLoad = func(res *copyinto.Result) (err error) {
		tellNotices(res)
		loaded := copyReport{Result: res}
		if out.format == render.Table {
			return loaded.writeSummary(out, table)
		}
		row := loaded.row()
		if rows == nil {
			if rows, err = out.rows(row.Schema()); err != nil {
				return err
			}
		}
		return rows.Write(row)
	}
	err := into.watch(ctx, opts)
	if rows != nil && !out.readerGone {
		err = errors.Join(err, rows.Close())
	}
	return err
}
