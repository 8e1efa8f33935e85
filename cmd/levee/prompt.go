package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/levee/levee/internal/format/render"
	"github.com/levee/levee/query"
)

// longestTypedLine is where package term starts to drop what is typed.
const longestTypedLine = 4096

// runPrompt runs statements as they are typed. An error ends only its statement.
func runPrompt(ctx context.Context, r *runner) error {
	p := newPrompt()
	fmt.Fprintln(os.Stderr, "End each statement with a semicolon. Ctrl-C stops one, and Ctrl-D leaves.")
	for {
		catalog, schema := r.conn.Current()
		text, err := p.read(render.Printable(catalog + "." + schema))
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		r.printed = false
		err = r.run(ctx, script{text: text})
		if r.out.tellEscaped(); r.out.readerGone {
			return err
		} else if err != nil {
			report("error", err)
		}
	}
}

// A prompt edits lines on the terminal, which it draws on through standard error.
type prompt struct {
	terminal *term.Terminal
	keys     *keyboard
}

func newPrompt() *prompt {
	keys := &keyboard{}
	terminal := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{keys, os.Stderr}, "")
	terminal.History = loadHistory(terminal.History)
	// A tab would otherwise vanish, and join the words around it.
	terminal.AutoCompleteCallback = func(line string, at int, key rune) (string, int, bool) {
		return line[:at] + " " + line[at:], at + 1, key == '\t'
	}
	return &prompt{terminal, keys}
}

// read takes lines up to the end of a statement. Its error is io.EOF when the user leaves.
func (p *prompt) read(label string) (_ string, err error) {
	fd := int(os.Stdin.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	p.terminal.SetBracketedPasteMode(true)
	defer func() {
		p.terminal.SetBracketedPasteMode(false)
		err = errors.Join(err, term.Restore(fd, before))
	}()
	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		_ = p.terminal.SetSize(width, height) // it only redraws
	}

	var text string
	for p.terminal.SetPrompt(label + "> "); ; p.terminal.SetPrompt(fmt.Sprintf("%*s> ", utf8.RuneCountInString(label), "-")) {
		line, err := p.terminal.ReadLine()
		switch {
		case err != nil && !errors.Is(err, term.ErrPasteIndicator):
			fmt.Fprint(os.Stderr, "\r\n")
			return "", err
		case p.keys.interrupted:
			p.keys.interrupted = false
			return "", nil
		case utf8.RuneCountInString(line) == longestTypedLine:
			fmt.Fprint(os.Stderr, "error: the line is too long for the prompt; break it, or use -f FILE\r\n")
			return "", nil
		case text == "" && slices.Contains([]string{"exit", "quit", `\q`}, strings.ToLower(strings.Trim(line, "; "))):
			return "", io.EOF
		}
		if text += line + "\n"; query.Complete(text) {
			return text, nil
		}
	}
}

// A keyboard is standard input, on which Ctrl-C wipes and ends the line. To
// package term it would mean the end of input.
type keyboard struct {
	pending     bytes.Buffer
	interrupted bool
}

func (k *keyboard) Read(p []byte) (int, error) {
	const ctrlC, endWipeEnter = 3, "\x05\x15\r"
	if k.pending.Len() == 0 {
		// One key at a time, so that the mark is on the line that is being read.
		if n, err := os.Stdin.Read(p[:1]); n == 0 || p[0] != ctrlC {
			return n, err
		}
		k.interrupted = true
		k.pending.WriteString(endWipeEnter)
	}
	return k.pending.Read(p)
}
