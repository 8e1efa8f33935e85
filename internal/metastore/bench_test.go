package metastore

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/levee/levee/credentials"
)

const (
	benchUsers, benchGroups, benchTables = 10_000, 5_000, 100_000
	benchCatalogs, benchSchemas          = 10, 1_000
)

func benchUser(i int) credentials.Principal { return credentials.Principal(fmt.Sprint("user", i)) }

func benchTable(i int) Securable {
	return Table(fmt.Sprintf("c%d.s%d.t%d", i%benchCatalogs, i%benchSchemas, i))
}

// populate makes groups that nest as a tree, four to a parent and seven deep,
// and puts each user in three of them. Each catalog is granted to 1,000 groups,
// each schema to 20, and each table to one. The groups near the top hold enough
// for about half of all checks to be allowed.
func populate(v *txn) (err error) {
	random := rand.New(rand.NewPCG(1, 1))
	do := func(failure error) { err = errors.Join(err, failure) }
	var groups []*principal
	for i := range benchGroups + benchUsers {
		name, kind := credentials.Principal(fmt.Sprint("group", i)), Group
		if i >= benchGroups {
			name, kind = benchUser(i-benchGroups), User
		}
		p, failure := v.insertPrincipal(name, kind)
		if do(failure); kind == User {
			for range 3 {
				do(v.insertMember(groups[random.IntN(benchGroups)], p))
			}
		} else if groups = append(groups, p); i > 0 {
			do(v.insertMember(groups[(i-1)/4], p))
		}
	}
	grant := func(n *node, p Privilege, count, amongFirst int) {
		for range count {
			do(v.Exec(`INSERT INTO levee_grants VALUES ($1, $2, $3, 'admin') ON CONFLICT DO NOTHING`, n.id, groups[random.IntN(amongFirst)].id, string(p)))
		}
	}
	level := func(kind Kind, prefix string, count int, parents []*node, p Privilege, grants, amongFirst int) (made []*node) {
		for i := range count {
			n := v.newNode(kind, parents[i%len(parents)], fmt.Sprint(prefix, i))
			if made = append(made, n); kind == KindTable {
				n.Table = &tableDetail{Managed: true, Format: formatDelta}
			}
			do(v.insert(n))
			grant(n, p, grants, amongFirst)
		}
		return made
	}
	catalogs := level(KindCatalog, "c", benchCatalogs, []*node{must1(v.top())}, UseCatalog, 1000, benchGroups)
	level(KindTable, "t", benchTables, level(KindSchema, "s", benchSchemas, catalogs, UseSchema, 20, 40), Select, 1, 5)
	return err
}

// BenchmarkCheck times Check for SELECT on a table, its audit event included.
func BenchmarkCheck(b *testing.B) {
	for _, database := range []string{"sqlite", "postgres"} {
		b.Run(database, func(b *testing.B) {
			l := newLake(b, databases[database](b), Options{})
			must(b, l.admin.change(l.ctx, "POPULATE", TheMetastore(), populate))
			benchmarkChecks(b, l)
		})
	}
}

func benchmarkChecks(b *testing.B, l *lake) {
	random := rand.New(rand.NewPCG(2, 2))
	// checks draws from so many pairs of a user and a table, and calls between outside the timing.
	checks := func(pairs int, between func()) func(*testing.B) {
		return func(b *testing.B) {
			var times []time.Duration
			var total time.Duration
			allowed := 0
			for b.Loop() {
				between()
				pair := random.IntN(pairs)
				client, table := l.As(benchUser(pair%benchUsers)), benchTable(pair*7%benchTables)
				start := time.Now()
				err := client.Check(l.ctx, Select, table)
				times = append(times, time.Since(start))
				if total += times[len(times)-1]; err == nil {
					allowed++
				} else {
					refused(b, err)
				}
			}
			slices.Sort(times)
			b.ReportMetric(float64(total)/float64(len(times)), "ns/op")
			b.ReportMetric(float64(times[len(times)/2].Microseconds()), "median-µs")
			b.ReportMetric(float64(times[len(times)*99/100].Microseconds()), "p99-µs")
			b.ReportMetric(100*float64(allowed)/float64(len(times)), "%allowed")
		}
	}
	b.Run("cold", checks(benchTables, func() { l.memo = nil }))
	b.Run("after-change", checks(benchTables, func() { must(b, l.admin.SetComment(l.ctx, Catalog("c"), "changed")) }))
	b.Run("scattered", checks(benchTables, func() {}))
	b.Run("warm", checks(20, func() {}))
}

// BenchmarkRemoteCall times what a server asks for each call, among many callers:
// Authenticate, Get and the call's own event.
func BenchmarkRemoteCall(b *testing.B) {
	for _, database := range []string{"sqlite", "postgres"} {
		b.Run(database, func(b *testing.B) {
			l := newLake(b, databases[database](b), Options{})
			table := l.table("c.s.t", "")
			l.grant(Catalog("c"), "ann", UseCatalog, UseSchema, Select)
			secret, _ := l.token("ann")
			b.SetParallelism(32)
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					ann := must1(l.Authenticate(l.ctx, secret))
					if err := errors.Join(errOf(ann.Get(l.ctx, table.Securable)), RecordCall(l.ctx, ann, "GET", nil)); err != nil {
						b.Error(err)
					}
				}
			})
		})
	}
}

// BenchmarkTagPolicies resolves a table and asks for its files, in a catalog with so many policies. One of them binds.
func BenchmarkTagPolicies(b *testing.B) {
	for _, policies := range []int{0, 1, 10, maxPolicies} {
		b.Run(fmt.Sprint(policies), func(b *testing.B) {
			l := newLake(b, databases["sqlite"](b), Options{})
			l.table("c.s.t", "")
			must(b, errOf(l.admin.CreateFunction(l.ctx, "c.s.zero", zero, nil)), l.admin.SetColumnTags(l.ctx, "c.s.t", "id", map[string]string{"pii": "0"}))
			for i := range policies {
				match := []ColumnMatch{{fmt.Sprintf("hasTagValue('pii', '%d')", i), "c"}}
				must(b, l.admin.CreatePolicy(l.ctx, Catalog("c"), fmt.Sprint(i), TagPolicy{Function: "c.s.zero", To: []credentials.Principal{AccountUsers}, Match: match, OnColumn: "c"}, nil))
			}
			for b.Loop() {
				must(b, l.use(l.admin, credentials.Read, "c.s.t"))
			}
		})
	}
}
