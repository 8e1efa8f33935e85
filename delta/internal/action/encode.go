package action

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
)

// Encode returns the commit as a log entry, with commitInfo on the first line.
// It refuses a commit that could not be read back as it is, and one with two
// actions that the protocol forbids together.
func (c *Commit) Encode() ([]byte, error) {
	actions := c.actions()
	if len(actions) == 0 {
		return nil, errors.New("a commit needs at least one action")
	}
	if err := c.checkIdentities(); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	for i := range actions {
		if err := actions[i].Check(); err != nil {
			return nil, err
		}
		start := out.Len()
		if err := encoder.Encode(&actions[i]); err != nil {
			return nil, err
		}
		if out.Len()-start >= maxLineBytes {
			return nil, fmt.Errorf("an action is longer than %d MiB", maxLineBytes>>20)
		}
	}
	return out.Bytes(), nil
}

func (c *Commit) actions() []Action {
	var all []Action
	if c.Info != nil {
		all = append(all, Action{Info: c.Info})
	}
	if c.Protocol != nil {
		all = append(all, Action{Protocol: c.Protocol.Normal()})
	}
	if c.Metadata != nil {
		all = append(all, Action{Metadata: c.Metadata.Normal()})
	}
	for _, txn := range c.Txns {
		all = append(all, Action{Txn: txn})
	}
	for _, domain := range c.Domains {
		all = append(all, Action{Domain: domain})
	}
	// What a version checksum counts goes last, so that it shows any cut.
	for _, cdc := range c.CDCs {
		all = append(all, Action{CDC: cdc})
	}
	for _, remove := range c.Removes {
		all = append(all, Action{Remove: remove})
	}
	for _, add := range c.Adds {
		all = append(all, Action{Add: add})
	}
	return all
}

// checkIdentities checks the text by which actions are told apart: it must not
// repeat, and must be UTF-8, since JSON would silently replace other bytes.
func (c *Commit) checkIdentities() error {
	type identity struct{ kind, name, vector string }
	var ids []identity
	for _, txn := range c.Txns {
		ids = append(ids, identity{"application", txn.AppID, ""})
	}
	for _, domain := range c.Domains {
		ids = append(ids, identity{"domain", domain.Domain, ""})
	}
	for _, remove := range c.Removes {
		key := remove.Key()
		ids = append(ids, identity{"removed file", key.Path, ""}, identity{"file", key.Path, key.Vector})
	}
	for _, add := range c.Adds {
		key := add.Key()
		ids = append(ids, identity{"added file", key.Path, ""}, identity{"file", key.Path, key.Vector})
		for column, value := range add.PartitionValues {
			if !utf8.ValidString(value) {
				return fmt.Errorf("the value %q of partition column %q is not valid UTF-8", value, column)
			}
		}
	}
	seen := make(map[identity]bool, len(ids))
	for _, id := range ids {
		if seen[id] {
			return fmt.Errorf("the commit has two actions for the %s %q", id.kind, id.name)
		}
		if !utf8.ValidString(id.name) {
			return fmt.Errorf("the %s %q is not valid UTF-8", id.kind, id.name)
		}
		seen[id] = true
	}
	return nil
}

// Normal returns a copy as it must be stored: each feature list is present at
// the version that has features, even if empty, and absent below it.
func (p Protocol) Normal() *Protocol {
	p.ReaderFeatures = listIf(p.MinReaderVersion >= 3, p.ReaderFeatures)
	p.WriterFeatures = listIf(p.MinWriterVersion >= 7, p.WriterFeatures)
	return &p
}

// Normal returns a copy as it must be stored: with a provider, and with empty
// collections in place of nil ones.
func (m Metadata) Normal() *Metadata {
	m.Format.Provider = cmp.Or(m.Format.Provider, "parquet")
	m.PartitionColumns = listIf(true, m.PartitionColumns)
	if m.Format.Options == nil {
		m.Format.Options = map[string]string{}
	}
	if m.Configuration == nil {
		m.Configuration = map[string]string{}
	}
	return &m
}

func listIf(present bool, list []string) []string {
	if !present {
		return nil
	}
	return append([]string{}, list...)
}
