package db

import (
	"crypto/rand"
	"encoding/json"

	"github.com/levee/levee/internal/sql/syntax"
)

// dropLiterals takes the literals out of the statements that lineage has in format 1.
// It also withholds the errors of failed creations, which may quote a row.
func dropLiterals(tx *Tx) error {
	err := tx.Exec(`UPDATE levee_audit SET error = 'it failed; the text is withheld, as it may quote a row'
		WHERE action = 'CREATE' AND kind = 'TABLE' AND allowed = 1 AND error <> '' AND error NOT LIKE '% already exists'`)
	if err != nil {
		return err
	}
	if err := dropLiteralsOfRuns(tx); err != nil {
		return err
	}
	return dropLiteralsOfViews(tx)
}

func dropLiteralsOfRuns(tx *Tx) error {
	links, err := All(tx, func(id *int64) []any { return []any{id} }, `SELECT id FROM levee_lineage_links`)
	if err != nil {
		return err
	}
	type run struct{ principalID, signature, statement string }
	for _, link := range links {
		runs, err := All(tx, func(r *run) []any { return []any{&r.principalID, &r.signature, &r.statement} },
			`SELECT principal_id, signature, statement FROM levee_lineage_runs WHERE link_id = $1 AND statement <> ''`, link)
		if err != nil {
			return err
		}
		for _, r := range runs {
			bare := syntax.WithoutLiterals(r.statement)
			if bare == r.statement {
				continue
			}
			// A query's signature is a hash of its text, against which a literal could be guessed.
			err := tx.Exec(`UPDATE levee_lineage_runs SET statement = $4, signature = CASE WHEN job = '' THEN $5 ELSE signature END
				WHERE link_id = $1 AND principal_id = $2 AND signature = $3`, link, r.principalID, r.signature, bare, rand.Text())
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// dropLiteralsOfViews mends the run that a view's vertex keeps as its definition.
func dropLiteralsOfViews(tx *Tx) error {
	type vertex struct{ id, detail string }
	vertices, err := All(tx, func(x *vertex) []any { return []any{&x.id, &x.detail} },
		`SELECT id, detail FROM levee_lineage_nodes WHERE detail LIKE '%"statement":%'`)
	if err != nil {
		return err
	}
	for _, x := range vertices {
		detail, err := editField([]byte(x.detail), "definition", func(run []byte) ([]byte, error) {
			return editField(run, "statement", func(quoted []byte) ([]byte, error) {
				var statement string
				if err := json.Unmarshal(quoted, &statement); err != nil {
					return nil, err
				}
				return json.Marshal(syntax.WithoutLiterals(statement))
			})
		})
		if err == nil {
			err = tx.Exec(`UPDATE levee_lineage_nodes SET detail = $2 WHERE id = $1`, x.id, string(detail))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// editField changes one field of a JSON object, if it has that.
func editField(object []byte, name string, edit func([]byte) ([]byte, error)) ([]byte, error) {
	var fields map[string]json.RawMessage
	err := json.Unmarshal(object, &fields)
	if err != nil || fields[name] == nil {
		return object, err
	}
	if fields[name], err = edit(fields[name]); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}
