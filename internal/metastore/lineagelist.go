package metastore

import (
	"context"
	"fmt"
)

// TableLineage lists the links between tables of which the caller may see an end,
// oldest first.
func (c *Client) TableLineage(ctx context.Context, opts *PageOptions) (*Page[LineageLink], error) {
	return c.listLineage(ctx, opts, false)
}

// ColumnLineage is TableLineage for columns.
func (c *Client) ColumnLineage(ctx context.Context, opts *PageOptions) (*Page[LineageLink], error) {
	return c.listLineage(ctx, opts, true)
}

// listLineage reads on past hidden links, so that no page betrays one. A token is
// the stored link that comes next, and how many of its items are done.
func (c *Client) listLineage(ctx context.Context, opts *PageOptions, columns bool) (*Page[LineageLink], error) {
	page := &Page[LineageLink]{}
	err := c.read(ctx, "READ LINEAGE", TheMetastore(), func(tx *txn) error {
		size, token, err := opts.bounds()
		var next int64
		var done uint32
		if err == nil && token != "" {
			_, err = fmt.Sscanf(token, "%d %d", &next, &done)
		}
		if err != nil {
			return errPageToken
		}
		for g := tx.newGraph(); ; {
			stored, err := g.links(`id >= $1 ORDER BY id LIMIT 200`, next)
			if err != nil || len(stored) == 0 {
				return err
			}
			for _, link := range stored {
				shown, err := g.show(link, columns)
				if err != nil {
					return err
				}
				if link.id != next {
					done = 0
				}
				for ; int64(done) < int64(len(shown)); done++ {
					if len(page.Items) == size {
						page.Next = pageToken(fmt.Sprint(link.id, done))
						return nil
					}
					page.Items = append(page.Items, shown[done])
				}
				next, done = link.id+1, 0
			}
		}
	})
	return orNil(page, err)
}
