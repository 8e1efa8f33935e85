package twins_test

import (
	"cmp"
	"database/sql"
	"fmt"
	"maps"
	"slices"

	"github.com/levee/levee/delta"
)

// An admin makes the twins differ, by commits that look alike to ann.

// firstHiddenID is above the id of any row that ann has ever seen.
const firstHiddenID = 1_000_000

func (w *world) administer() {
	changes := []func(){w.load, w.load, w.load}
	if w.isMapped() {
		changes = append(changes, w.remap, w.remap)
	}
	if len(w.visible) > 0 {
		changes = append(changes, w.changeBoth, w.changeBoth, w.changeMasked, w.restore)
	}
	if w.filter != nil && !w.isBare {
		changes = append(changes, w.addHidden, w.removeHidden)
	}
	pick(w.Rand, changes...)()
}

func (w *world) commit(what string, change func(i int, twin *lake)) {
	w.story = append(w.story, "-- an admin "+what)
	for i, twin := range w.twins {
		change(i, twin)
	}
	w.settle()
}

// hidden gives rows that ann never sees, with values that spring her traps.
func (w *world) hidden(twin, n int) (rows []row) {
	r := w.secrets[twin]
	for ; n > 0 && w.filter != nil && (twin > 0 || !w.isBare); n-- {
		w.hiddenID++
		rows = append(rows, row{
			w.hiddenID, r.Int32N(10), pick(r, text("south"), text("attic"), text("nowhere"), text(fmt.Sprint("secret", r.IntN(3))), sql.NullString{}),
			pick[int32](r, 13, 13, 3, 999, -50), fmt.Sprint("secret", r.IntN(100)), text("secret"), number(13), home{"oslo", 13},
		})
	}
	return rows
}

// load adds rows that look the same, and among them hidden ones: none or few to one twin, and more to the other.
func (w *world) load() {
	rows := w.rows(4 + w.IntN(5))
	w.commit("adds the like of "+values(rows), func(i int, twin *lake) {
		own := w.hidden(i, w.secrets[i].IntN(2+12*i))
		for _, r := range rows {
			own = append(own, w.disguised(w.secrets[i], r))
		}
		slices.SortStableFunc(own, func(a, b row) int { return cmp.Compare(a.K, b.K) })
		twin.add(own)
	})
}

func (w *world) remap() {
	change := "INSERT INTO access VALUES ('staff', 'east')"
	if w.eastIsMapped = !w.eastIsMapped; !w.eastIsMapped {
		change = "DELETE FROM access WHERE place = 'east'"
	}
	w.commit("runs "+change, func(_ int, twin *lake) { twin.administer(change) })
}

func (w *world) addHidden() {
	w.commit("adds hidden rows", func(i int, twin *lake) { twin.add(w.hidden(i, 1+5*i)) })
}

// removeHidden takes a row from among visible ones in one twin, and maybe a whole file from the other.
func (w *world) removeHidden() {
	w.addHidden()
	erases := w.IntN(2) == 0
	w.commit(fmt.Sprintf("removes a hidden row (erases: %t)", erases), func(i int, twin *lake) {
		hidden := slices.DeleteFunc(sorted(twin.stored), func(r row) bool { return r.ID < firstHiddenID })
		id := hidden[(1-i)*(len(hidden)-1)].ID
		if erases {
			w.first = must(twin.admin.Erase(twin.ctx, tableName, fmt.Sprint("id = ", id))).EarliestVersion
			clear(twin.versions)
		} else {
			must(twin.admin.Delete(twin.ctx, tableName, fmt.Sprint("id = ", id)))
		}
		twin.stored = slices.DeleteFunc(twin.stored, func(r row) bool { return r.ID == id })
	})
}

// changeBoth updates or deletes a visible row, along with hidden ones.
func (w *world) changeBoth() {
	id, deletes := pick(w.Rand, w.visible...).ID, w.IntN(2) == 0
	w.commit(fmt.Sprintf("changes row %d and hidden ones (deletes: %t)", id, deletes), func(i int, twin *lake) {
		k := w.secrets[i].Int32N(10)
		where := fmt.Sprintf("id = %d OR id > %d AND k >= %d", id, firstHiddenID, k)
		matches := func(r row) bool { return r.ID == id || r.ID > firstHiddenID && r.K >= k }
		if deletes {
			must(twin.admin.Delete(twin.ctx, tableName, where))
			twin.stored = slices.DeleteFunc(twin.stored, matches)
			return
		}
		must(twin.admin.Update(twin.ctx, tableName, []delta.Assignment{delta.Set("n", "n DIV 2")}, where))
		for j, r := range twin.stored {
			if matches(r) {
				twin.stored[j].N /= 2
			}
		}
	})
}

// changeMasked updates another row in each twin, so that it looks as it did.
func (w *world) changeMasked() {
	w.commit("changes masked values", func(i int, twin *lake) {
		r := &twin.stored[w.secrets[i].IntN(len(twin.stored))]
		*r = w.disguised(w.secrets[i], *r)
		set := []delta.Assignment{delta.Set("ssn", "?"), delta.Set("pay", "?"), delta.Set("home.zip", "?")}
		must(twin.admin.Update(twin.ctx, tableName, set, "id = ?", r.SSN, r.Pay, r.Home.Zip, r.ID))
	})
}

// restore goes back to a version that looks otherwise, so that both twins have something to commit.
func (w *world) restore() {
	first := w.twins[0]
	version := pick(w.Rand, slices.Sorted(maps.Keys(first.versions))...)
	if slices.Equal(sorted(w.shown(first.stored)), sorted(w.shown(first.versions[version]))) {
		return
	}
	w.commit(fmt.Sprint("restores version ", version), func(_ int, twin *lake) {
		twin.administer(fmt.Sprint("RESTORE t TO VERSION AS OF ", version))
		twin.stored = slices.Clone(twin.versions[version])
	})
}
