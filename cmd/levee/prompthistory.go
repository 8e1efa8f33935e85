package main

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"github.com/levee/levee/internal/format/render"
)

const historyVariable = "LEVEE_HISTORY"

// A savedHistory also appends the prompt's lines to a file. That is a convenience,
// so a file that cannot be read or written is passed over.
type savedHistory struct {
	term.History
	path string
}

func loadHistory(recent term.History) term.History {
	path, set := os.LookupEnv(historyVariable)
	if home, err := os.UserHomeDir(); !set && err == nil {
		path = filepath.Join(home, ".levee_history")
	}
	saved, _ := os.ReadFile(path)
	for line := range strings.Lines(string(saved)) {
		recent.Add(render.Printable(strings.TrimRight(line, "\r\n")))
	}
	return savedHistory{recent, path}
}

func (h savedHistory) Add(line string) {
	if strings.TrimSpace(line) == "" || h.Len() > 0 && h.At(0) == line {
		return
	}
	h.History.Add(line)
	// A line with a control character would come back as other text.
	if mayHoldSecret.MatchString(line) || render.Printable(line) != line {
		return
	}
	if f, err := os.OpenFile(h.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = f.WriteString(line + "\n")
		_ = f.Close()
	}
}
