package interop

import (
	"fmt"
	"testing"

	"github.com/levee/levee/delta"
)

const (
	plain      = "id bigint, part string, n int"
	vectors    = "delta.enableDeletionVectors"
	changeFeed = "delta.enableChangeDataFeed"
)

func enabled(names ...string) map[string]string {
	properties := map[string]string{}
	for _, name := range names {
		properties[name] = "true"
	}
	return properties
}

func (f *fixture) update(column, value, where string) {
	f.Helper()
	f.did(f.table.Update(f.Context(), []delta.Assignment{delta.Set(column, value)}, where))
}

// merge upserts by id, and applies any further clauses.
func (f *fixture) merge(columns, rows string, more ...delta.MergeClause) {
	f.Helper()
	clauses := append([]delta.MergeClause{delta.WhenMatched().UpdateAll(), delta.WhenNotMatched().InsertAll()}, more...)
	f.did(f.table.Merge(f.Context(), f.rows(columns, rows), "target.id = source.id", clauses, nil))
}

// feedsAgree compares the change feeds from a version on, and returns Levee's.
func (f *fixture) feedsAgree(from int64, others ...engine) string {
	f.Helper()
	columns := []string{"_commit_version", "_change_type", "id", "part", "n"}
	levee := f.collect(ok(f.table.Changes(f.Context(), from, -1, nil))(f.T)).text(columns...)
	for _, e := range others {
		f.equal(string(e)+"'s change feed", f.ask(e, "changes", fmt.Sprint(from)).text(columns...), levee)
	}
	return levee
}

func TestOthersFollowChangesOfRows(t *testing.T) {
	for _, tc := range []struct {
		name string
		opts delta.CreateOptions
	}{
		{"rewriting", delta.CreateOptions{}},
		{"rewriting with feed", delta.CreateOptions{Properties: enabled(changeFeed), PartitionBy: []string{"part"}}},
		{"vectors", delta.CreateOptions{Properties: enabled(vectors), PartitionBy: []string{"part"}}},
		{"vectors with feed", delta.CreateOptions{Properties: enabled(vectors, changeFeed)}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			f, ctx := newFixture(t), t.Context()
			f.create(plain, &tc.opts)
			f.append(plain, "0 a 0")
			f.allRead("0 a 0")
			f.did(f.table.Truncate(ctx))
			f.allRead("")
			f.append(plain, "0 b 0")
			f.did(f.table.Overwrite(ctx, f.rows(plain, "1 a 10, 2 a 20, 3 a 30, 4 b 40, 5 b 50, 6 null 60, 7 b 70"), nil))
			f.allRead("1 a 10, 2 a 20, 3 a 30, 4 b 40, 5 b 50, 6 null 60, 7 b 70")

			deleted := ok(f.table.Delete(ctx, "id = 1"))(t)
			if (deleted.VectorsAdded > 0) != (tc.opts.Properties[vectors] != "") {
				t.Errorf("the delete added %d vectors", deleted.VectorsAdded)
			}
			f.allRead("2 a 20, 3 a 30, 4 b 40, 5 b 50, 6 null 60, 7 b 70")
			f.update("part", "'c'", "id = 2")
			f.allRead("2 c 20, 3 a 30, 4 b 40, 5 b 50, 6 null 60, 7 b 70")
			f.merge(plain, "4 b 41, 8 a null", delta.WhenNotMatchedBySource().And("id = 6").Delete())
			f.allRead("2 c 20, 3 a 30, 4 b 41, 5 b 50, 7 b 70, 8 a null")
			f.did(f.table.Overwrite(ctx, f.rows(plain, "9 b 71"), &delta.OverwriteOptions{Where: "n >= 70"}))
			f.allRead("2 c 20, 3 a 30, 4 b 41, 5 b 50, 8 a null, 9 b 71")
			f.sparkVerifies()

			f.sparkRuns("UPDATE $table SET n = 31 WHERE id = 3")
			f.leveeReads("2 c 20, 3 a 31, 4 b 41, 5 b 50, 8 a null, 9 b 71")
			f.did(f.try(deltaRS, "delete", "id = 5"))
			must(t, f.rustAppend(f.rows(plain, "1 d 11")))
			f.leveeReads("1 d 11, 2 c 20, 3 a 31, 4 b 41, 8 a null, 9 b 71")

			if tc.opts.Properties[changeFeed] != "" {
				f.equal("Levee's change feed", f.feedsAgree(1, spark, deltaRS), wholeFeed)
			}
		})
	}
}

const wholeFeed = "1 insert 0 a 0, 10 delete 5 b 50, 11 insert 1 d 11, 2 delete 0 a 0, 3 insert 0 b 0, " +
	"4 delete 0 b 0, 4 insert 1 a 10, 4 insert 2 a 20, 4 insert 3 a 30, 4 insert 4 b 40, 4 insert 5 b 50, " +
	"4 insert 6 null 60, 4 insert 7 b 70, 5 delete 1 a 10, 6 update_postimage 2 c 20, 6 update_preimage 2 a 20, " +
	"7 delete 6 null 60, 7 insert 8 a null, 7 update_postimage 4 b 41, 7 update_preimage 4 b 40, " +
	"8 delete 7 b 70, 8 insert 9 b 71, 9 update_postimage 3 a 31, 9 update_preimage 3 a 30"

func TestOthersFollowASplitWrite(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.create(plain, &delta.CreateOptions{PartitionBy: []string{"part"}})
	plan := ok(f.table.PlanWrite(ctx, 2))(t)
	var receipts []*delta.WriteReceipt
	for _, task := range []int{0, 1, 1} {
		rows := f.rows(plain, []string{"1 a 10, 2 b 20", "3 a 30"}[task])
		receipts = append(receipts, ok(plan.Write(ctx, f.table.Scope(), task, rows))(t))
	}
	f.did(f.table.CommitWrite(ctx, plan, receipts))
	f.allRead("1 a 10, 2 b 20, 3 a 30")
	f.othersWrite(1)

	f.ask(spark, "checkpoint", "")
	f.open()
	if !ok(f.table.CommitWrite(ctx, plan, receipts))(t).Replayed {
		t.Error("the plan was committed again after Spark's checkpoint")
	}
}
