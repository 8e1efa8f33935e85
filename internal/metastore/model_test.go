package metastore

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee/credentials"
)

// A model states the grant rules plainly, over names. An object's name starts
// with those of the objects above it.
type model struct {
	members map[[2]credentials.Principal]bool // member, group
	owners  map[string]credentials.Principal
	grants  map[modelGrant]bool
}

type modelGrant struct {
	to credentials.Principal
	p  Privilege
	on string
}

var (
	modelUsers      = []credentials.Principal{"ann", "bob"}
	modelGroups     = []credentials.Principal{"g0", "g1", "g2", "g3"}
	modelPrincipals = slices.Concat(modelUsers, modelGroups, []credentials.Principal{AccountUsers})
	modelObjects    = []string{"c", "c.r", "c.r.t", "c.s", "c.s.t", "c.s.u", "d", "d.s", "d.s.t"}
)

func modelSecurable(name string) Securable {
	return Securable{[]Kind{KindCatalog, KindSchema, KindTable}[strings.Count(name, ".")], name}
}

// lineOf lists an object's catalog, schema and table, as far as it has them.
func lineOf(name string) []string {
	return slices.DeleteFunc(slices.Clone(modelObjects), func(above string) bool { return !strings.HasPrefix(name+".", above+".") })
}

func (m *model) in(who, group credentials.Principal) bool {
	return who == group || group == AccountUsers && slices.Contains(modelUsers, who) ||
		slices.ContainsFunc(modelGroups, func(g credentials.Principal) bool {
			return m.members[[2]credentials.Principal{who, g}] && m.in(g, group)
		})
}

func (m *model) holds(who credentials.Principal, p Privilege, name string) bool {
	for g := range m.grants {
		if m.in(who, g.to) && slices.Contains(lineOf(name), g.on) && (g.p == p || g.p == AllPrivileges && p != Manage && p != ExternalUseSchema) {
			return true
		}
	}
	return m.in(who, m.owners[name]) && p != ExternalUseSchema
}

// passes reports whether who may go through each of a catalog and its schema.
func (m *model) passes(who credentials.Principal, line []string) bool {
	return (len(line) < 1 || m.holds(who, UseCatalog, line[0])) && (len(line) < 2 || m.holds(who, UseSchema, line[1]))
}

func (m *model) may(who credentials.Principal, p Privilege, name string) bool {
	line := lineOf(name)
	switch p {
	case Manage:
		for i, above := range line {
			if m.in(who, m.owners[above]) && m.passes(who, line[:i]) {
				return true
			}
		}
		return m.holds(who, p, name) && (len(line) == 1 || m.passes(who, line))
	case Browse:
		return m.holds(who, p, name)
	}
	return m.passes(who, line) && m.holds(who, p, name) && (p != Modify || m.holds(who, Select, name))
}

func (m *model) sees(who credentials.Principal, name string) bool {
	line := lineOf(name)
	return m.may(who, Manage, name) || m.holds(who, Browse, line[0]) || m.passes(who, line[:len(line)-1]) &&
		slices.ContainsFunc(modelSecurable(name).Kind.Privileges(), func(p Privilege) bool { return m.holds(who, p, name) })
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// step makes one random change to both the metastore and the model.
func (m *model) step(l *lake, random *rand.Rand) {
	who, name, group := pick(random, modelPrincipals), pick(random, modelObjects), pick(random, modelGroups)
	on := modelSecurable(name)
	switch p := pick(random, on.Kind.Privileges()); random.IntN(10) {
	case 0:
		must(l, l.admin.SetOwner(l.ctx, on, who))
		m.owners[name] = who
	case 1, 2:
		if err := l.admin.AddMember(l.ctx, group, who); who == AccountUsers || m.in(group, who) {
			fails(l, ErrInvalid, err)
		} else {
			must(l, err)
			m.members[[2]credentials.Principal{who, group}] = true
		}
	case 3:
		must(l, l.admin.RemoveMember(l.ctx, group, who))
		delete(m.members, [2]credentials.Principal{who, group})
	case 4:
		must(l, l.admin.Revoke(l.ctx, on, who, p, AllPrivileges))
		for g := range m.grants {
			if g.to == who && g.on == name && (g.p == p || g.p != Manage && g.p != ExternalUseSchema) {
				delete(m.grants, g)
			}
		}
	default:
		by := pick(random, append([]credentials.Principal{Admin, Admin}, modelUsers...))
		err := l.As(by).Grant(l.ctx, on, who, p)
		if (by == Admin || m.may(by, Manage, name)) && (p != ExternalUseSchema || m.in(by, m.owners[lineOf(name)[0]])) {
			must(l, err)
			m.grants[modelGrant{who, p, name}] = true
		} else {
			refused(l, err)
		}
	}
}

func (m *model) compareAccess(l *lake, who credentials.Principal, p Privilege, name string) bool {
	want, on := m.may(who, p, name), modelSecurable(name)
	if err := l.As(who).Check(l.ctx, p, on); want && err != nil || !want && !errors.Is(err, fs.ErrPermission) {
		l.Fatalf("%s, %s on %s: Check says %v, and the model %v\n%+v", who, p, name, err, want, m)
	}
	why := must1(l.admin.Explain(l.ctx, who, p, on))
	sound := why.Allowed == want
	for _, r := range why.Requirements {
		at := who
		for _, group := range r.Groups {
			sound, at = sound && (group == AccountUsers || m.members[[2]credentials.Principal{at, group}]), group
		}
		reason := r.Owner && m.owners[r.Source.Name] == at || m.grants[modelGrant{at, r.Granted, r.Source.Name}]
		sound = sound && (r.Met && reason && r.Holder == at || !r.Met && !m.holds(who, r.Privilege, r.On.Name))
	}
	if !sound {
		l.Fatalf("%s, %s on %s: Explain says %+v, and the model %v\n%+v", who, p, name, why, want, m)
	}
	return want
}

func (m *model) compareList(l *lake, who credentials.Principal, name string) {
	parent := name[:max(0, strings.LastIndex(name, "."))]
	got, err := l.names(l.As(who), modelSecurable(name).Kind, parent)
	if parent != "" && !m.sees(who, parent) {
		refused(l, err)
		return
	}
	want := slices.DeleteFunc(slices.Clone(modelObjects), func(other string) bool {
		return other[:max(0, strings.LastIndex(other, "."))] != parent || !m.sees(who, other)
	})
	if err != nil || !slices.Equal(got, want) {
		l.Fatalf("%s lists %q as %q, %v; want %q\n%+v", who, parent, got, err, want, m)
	}
}

func newModel(l *lake) *model {
	m := &model{map[[2]credentials.Principal]bool{}, map[string]credentials.Principal{}, map[modelGrant]bool{}}
	must(l, errOf(l.admin.CreateCatalog(l.ctx, "d", nil)), errOf(l.admin.CreateSchema(l.ctx, "c.r", nil)), errOf(l.admin.CreateSchema(l.ctx, "d.s", nil)))
	for _, name := range modelObjects {
		if m.owners[name] = Admin; modelSecurable(name).Kind == KindTable {
			l.table(name, "")
		}
	}
	for _, group := range modelGroups {
		must(l, l.admin.CreatePrincipal(l.ctx, Group, group))
	}
	// Without these, too few checks would get past the catalog.
	l.grant(theCatalog, AccountUsers, UseCatalog)
	l.grant(theSchema, AccountUsers, UseSchema)
	m.grants[modelGrant{AccountUsers, UseCatalog, "c"}], m.grants[modelGrant{AccountUsers, UseSchema, "c.s"}] = true, true
	return m
}

func TestGrantsFollowTheModel(t *testing.T) {
	seeds := uint64(4)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			eachLake(t, func(l *lake) {
				m, random, outcomes := newModel(l), rand.New(rand.NewPCG(seed, 6)), map[bool]int{}
				for range 120 {
					m.step(l, random)
					for range 4 {
						name := pick(random, modelObjects)
						outcomes[m.compareAccess(l, pick(random, modelUsers), pick(random, modelSecurable(name).Kind.Privileges()), name)]++
					}
					m.compareList(l, pick(random, modelUsers), pick(random, modelObjects))
				}
				if min(outcomes[true], outcomes[false]) < 10 {
					l.Errorf("the checks were too one-sided to prove much: %v", outcomes)
				}
			})
		})
	}
}
