package main

import (
	"bufio"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/format/render"
)

// A twig is a line of a tree, and those below it.
type twig struct {
	text  string
	below []twig
}

func writeLineageTree(out *output, start catalog.LineageNode, sides [2]side) error {
	tree := twig{text: describeNode(start)}
	for _, s := range sides {
		heading := twig{string(s.direction), twigsOf(s.branches, s.direction)}
		if len(heading.below) == 0 {
			heading.text += ": none"
		}
		tree.below = append(tree.below, heading)
	}
	w := bufio.NewWriter(out)
	tree.write(w, "", "")
	return w.Flush()
}

func (t twig) write(w *bufio.Writer, first, rest string) {
	_, _ = w.WriteString(first + render.Printable(t.text) + "\n") // Flush reports a failure
	for i, child := range t.below {
		if i < len(t.below)-1 {
			child.write(w, rest+"├─ ", rest+"│  ")
		} else {
			child.write(w, rest+"└─ ", rest+"   ")
		}
	}
}

// twigsOf counts the hidden ends, and gives a link with no far end a line for each who took it.
func twigsOf(branches []*branch, d direction) (twigs []twig) {
	var hidden int
	var loose []catalog.LineageRun
	for _, b := range branches {
		switch b.far.Kind {
		case catalog.LineageHidden:
			hidden++
		case "":
			loose = b.Runs
		default:
			text := describeNode(b.far)
			if b.repeated {
				text += " (see above)"
			}
			if len(b.Runs) > 0 {
				text += "  " + describeRun(b.Runs[0])
			}
			twigs = append(twigs, twig{text, twigsOf(b.beyond, d)})
		}
	}
	if hidden > 0 {
		twigs = append(twigs, twig{text: fmt.Sprintf("(%d hidden)", hidden)})
	}
	verb, told := map[direction]string{upstream: "written ", downstream: "read "}[d], map[[2]string]bool{}
	for _, run := range loose {
		if who := [2]string{string(run.Principal), run.Job}; !told[who] {
			twigs, told[who] = append(twigs, twig{text: verb + describeRun(run)}), true
		}
	}
	return twigs
}

func describeNode(n catalog.LineageNode) string {
	text := nodeName(n)
	if n.Column != "" {
		text += ": " + n.Column
	}
	if n.Dropped {
		text += " (dropped)"
	} else if n.Kind != catalog.LineageTable {
		text += " (" + strings.ToLower(string(n.Kind)) + ")"
	}
	return text
}

func describeRun(run catalog.LineageRun) string {
	text := "by " + string(run.Principal)
	if run.Job != "" {
		text += " in job " + run.Job
	}
	return text + " at " + run.Time.Format(time.RFC3339)
}

// writeLineageRows gives a row for each run of each link, and one for a link with none.
func writeLineageRows(out *output, sides [2]side) error {
	fields := []arrow.Field{{Name: "depth", Type: arrow.PrimitiveTypes.Int64}, {Name: "time", Type: arrow.FixedWidthTypes.Timestamp_us, Nullable: true}}
	var texts []arrow.Field
	for name := range strings.FieldsSeq("direction source_type source source_column target_type target target_column principal job run_id statement") {
		texts = append(texts, arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true})
	}
	rows := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(slices.Concat(texts, fields), nil))
	var add func(d direction, branches []*branch, depth int64)
	add = func(d direction, branches []*branch, depth int64) {
		for _, b := range branches {
			runs := b.Runs
			if len(runs) == 0 {
				runs = make([]catalog.LineageRun, 1)
			}
			for _, run := range runs {
				row := []any{
					d, b.Source.Kind, nodeName(b.Source), b.Source.Column, b.Target.Kind, nodeName(b.Target), b.Target.Column,
					run.Principal, run.Job, run.ID, run.Statement, depth, run.Time,
				}
				arrays.AppendRow(rows, arrays.WithNulls(row)...)
			}
			add(d, b.beyond, depth+1)
		}
	}
	for _, s := range sides {
		add(s.direction, s.branches, 1)
	}
	return writeBatch(out, rows.NewRecordBatch())
}
