package pipeline

import (
	"fmt"
	"math/rand/v2"
)

const (
	partitions         = 3
	eventsPerPartition = 2000
	customers          = 400
)

// An event changes or deletes a customer. One with a negative amount is bad, and bronze refuses it.
type event struct {
	Part, Line    int64
	Op            string
	ID, Seq       int64
	Email, Region string
	Amount        int64
}

type customer struct {
	ID, Seq       int64
	Email, Region string
	Amount        int64
}

type group struct{ Region, Email string }

type total struct {
	Region, Email     string
	Customers, Amount int64
}

// eventsOf gives each partition's log. A tenth of the events come late, and a tenth twice.
func eventsOf(seed uint64) (logs [partitions][]event) {
	random := rand.New(rand.NewPCG(seed, 0))
	var all []event
	for seq := range int64(partitions * eventsPerPartition) {
		if len(all) > 0 && random.IntN(10) == 0 {
			all = append(all, all[random.IntN(len(all))])
			continue
		}
		e := event{Op: "upsert", ID: random.Int64N(customers), Seq: seq, Region: fmt.Sprint("region ", random.IntN(4)), Amount: random.Int64N(1000) - 10}
		e.Email = fmt.Sprintf("%04d@%c.example", random.IntN(10000), 'a'+random.IntN(3))
		if random.IntN(5) == 0 {
			e.Op = "delete"
		}
		all = append(all, e)
	}
	for range len(all) / 20 {
		i, j := random.IntN(len(all)), random.IntN(len(all))
		all[i], all[j] = all[j], all[i]
	}
	for i, e := range all {
		e.Part, e.Line = int64(i%partitions), int64(i/partitions)
		logs[e.Part] = append(logs[e.Part], e)
	}
	return logs
}

const maskBody = "if(is_account_group_member('admins'), email, concat('****', substring(email, 5)))"

func masked(email string) string { return "****" + email[4:] }

// model gives what the three tables hold once all events have gone through.
func model(seed uint64) (bronze []event, silver []customer, gold []total) {
	newest := map[int64]event{}
	for _, log := range eventsOf(seed) {
		for _, e := range log {
			if e.Amount < 0 {
				continue
			}
			bronze = append(bronze, e)
			if known, ok := newest[e.ID]; !ok || e.Seq > known.Seq {
				newest[e.ID] = e
			}
		}
	}
	sums := totals{}
	for _, e := range newest {
		if e.Op != "delete" {
			silver = append(silver, customer{e.ID, e.Seq, e.Email, e.Region, e.Amount})
			sums.add(group{e.Region, masked(e.Email)}, 1, e.Amount)
		}
	}
	return bronze, silver, sums.rows()
}

type totals map[group]total

func (t totals) add(g group, sign, amount int64) {
	t[g] = total{g.Region, g.Email, t[g].Customers + sign, t[g].Amount + sign*amount}
}

func (t totals) rows() (rows []total) {
	for _, row := range t {
		rows = append(rows, row)
	}
	return rows
}
