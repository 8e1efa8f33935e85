package metastore

import (
	"context"
	"encoding/base64"
	"iter"
	"strings"

	"github.com/levee/levee/internal/metastore/db"
)

const maxPageSize = 1000

// PageOptions ask for one page of a list.
type PageOptions struct {
	// Size is the most items to return. Zero, or more than 1,000, means 1,000.
	Size int
	// Token is the Next of the page before, or empty for the first.
	Token string
}

// A Page is a part of a list.
type Page[T any] struct {
	Items []T
	// Next is the token of the next page, or empty after the last.
	Next string
}

var errPageToken = Invalidf("the page token is not one that this list gave")

func pageToken(after string) string { return base64.RawURLEncoding.EncodeToString([]byte(after)) }

func (o *PageOptions) bounds() (size int, after string, err error) {
	if o == nil {
		return maxPageSize, "", nil
	}
	if size = o.Size; size <= 0 || size > maxPageSize {
		size = maxPageSize
	}
	decoded, err := base64.RawURLEncoding.DecodeString(o.Token)
	if err != nil || !isPlainText(string(decoded)) {
		return 0, "", errPageToken
	}
	return size, string(decoded), nil
}

// All yields the items of a list, and asks for each page when it is reached.
func All[T any](ctx context.Context, list func(context.Context, *PageOptions) (*Page[T], error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for opts := (PageOptions{}); ; {
			page, err := list(ctx, &opts)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if opts.Token = page.Next; opts.Token == "" {
				return
			}
		}
	}
}

// pageOf makes a page of rows that were read with a limit of one more than its size.
func pageOf[Row, T any](rows []Row, size int, key func(Row) string, item func(Row) T) *Page[T] {
	page := &Page[T]{}
	for _, row := range rows[:min(size, len(rows))] {
		page.Items = append(page.Items, item(row))
	}
	if len(rows) > size {
		page.Next = pageToken(key(rows[size-1]))
	}
	return page
}

// List gives the objects of a kind that the caller may see, by name. parent is
// their catalog or schema, and empty for what lies directly in the metastore.
// KindTable lists views too.
func (c *Client) List(ctx context.Context, kind Kind, parent string, opts *PageOptions) (*Page[*Object], error) {
	return list(ctx, c, "LIST", kind, parent, opts, (*txn).describe)
}

func list[T any](ctx context.Context, c *Client, action string, kind Kind, parent string, opts *PageOptions, describe func(*txn, *node) T) (page *Page[T], err error) {
	in := TheMetastore()
	if container := ContainerOf(kind); container != KindMetastore {
		in = Securable{container, parent}
	}
	err = c.read(ctx, action, in, func(tx *txn) error {
		tx.event.Detail = string(kind)
		if len(levels[kind]) == 0 || in.Kind == KindMetastore && parent != "" {
			return Invalidf("%q has no objects of the kind %q", parent, strings.ToLower(string(kind)))
		}
		size, after, err := opts.bounds()
		if err != nil {
			return err
		}
		container, err := tx.find(in)
		if err != nil {
			return err
		}
		seen, err := tx.seenChildren(container, kind, after, size+1)
		page = pageOf(seen, size, func(n *node) string { return n.name }, func(n *node) T { return describe(tx, n) })
		return err
	})
	return orNil(page, err)
}

// seenChildren reads on past hidden objects, so that no page or token betrays one.
func (tx *txn) seenChildren(parent *node, kind Kind, after string, limit int) (seen []*node, err error) {
	for len(seen) < limit {
		rows, err := db.All(tx.Tx, (*row).fields, selectNodes+`parent_id = $1 AND namespace = $2 AND name > $3 AND state = 'live' ORDER BY name LIMIT $4`,
			parent.id, string(kind.namespace()), after, max(limit, 100))
		if err != nil || len(rows) == 0 {
			return seen, err
		}
		nodes, err := decode(rows)
		if err != nil {
			return nil, err
		}
		for _, n := range nodes {
			if n.parent, after = parent, n.name; len(seen) < limit && (kind != KindView || n.kind == KindView) && tx.sees(n) {
				seen = append(seen, n)
			}
		}
	}
	return seen, nil
}
