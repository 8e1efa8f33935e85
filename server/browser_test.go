package server_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/levee/levee/internal/test/testenv"
)

var screenshots = flag.String("screenshots", "", "keep a picture of each page of the Explorer in this `folder`")

// patience is for a page to show what is expected, on a busy machine.
const patience = 30 * time.Second

// A browser is a headless Chromium with one tab, used as a person would: by the
// words on the page, the mouse and the keyboard.
type browser struct {
	t   *testing.T
	ctx context.Context
	url string
}

// browse fails the test on any script error, or breach of the content security policy.
func (f *fixture) browse() *browser {
	f.t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Require(f.t, "LEVEE_CHROMIUM")), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, quit := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err != nil {
				return
			}
			// A refused call is logged too, and the pages show those.
			if message.IsException() || message.Type == chromedp.ConsoleError && message.Source != "network" {
				f.t.Errorf("%s:%d: %s", message.URL, message.Line+1, message)
			}
		}
	}()
	f.t.Cleanup(func() {
		closeTab()
		quit()
		<-done
	})
	b := &browser{f.t, ctx, f.url}
	b.do(chromedp.EmulateViewport(1360, 820))
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	must(b.t, chromedp.Do(ctx, steps...))
}

func evaluate[T any](b *browser, format string, args ...any) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	must(b.t, err)
	return value
}

// await waits until an expression is true and nothing is loading.
func (b *browser) await(format string, args ...any) {
	b.t.Helper()
	condition := fmt.Sprintf(format, args...)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if evaluate[bool](b, `!document.querySelector('.loading, [aria-busy]') && Boolean(%s)`, condition) {
			return
		}
	}
	b.picture("failure")
	b.t.Fatalf("waited for %s on this page: %q", condition, b.text("body"))
}

func (b *browser) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, `document.querySelector(%q)?.innerText ?? ''`, selector)
}

// open goes to a place, such as "table/a.b.c?tab=history".
func (b *browser) open(place string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(b.url+"/#/"+place))
}

func (b *browser) signIn(token string) {
	b.t.Helper()
	b.fill("token", token)
	b.press(kb.Enter)
}

// shows waits until an element has each of the texts.
func (b *browser) shows(selector string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.await(`document.querySelector(%q)?.innerText.includes(%q)`, selector, text)
	}
}

// lacks checks the page as it is, with its attributes and hidden parts.
func (b *browser) lacks(texts ...string) {
	b.t.Helper()
	page := evaluate[string](b, `document.body.outerHTML`)
	for _, text := range texts {
		if strings.Contains(page, text) {
			b.t.Errorf("the page has %q: %q", text, b.text("body"))
		}
	}
}

// click clicks the link, button or box that has this text or label, in the dialog if one is open.
func (b *browser) click(label string) {
	b.t.Helper()
	find := fmt.Sprintf(`[...(document.querySelector('dialog') ?? document).querySelectorAll('a, button, label, summary')]
		.findLast((e) => e.innerText.trim() === %q || e.ariaLabel === %[1]q)`, label)
	b.await("%s", find)
	at := evaluate[[2]float64](b, `(() => {
		const element = %s;
		element.scrollIntoView({block: 'nearest'});
		const box = element.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})()`, find)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

// fill types over the text of the last field with a name.
func (b *browser) fill(name, text string) {
	b.t.Helper()
	find := fmt.Sprintf(`[...document.getElementsByName(%q)].at(-1)`, name)
	b.await("%s", find)
	evaluate[bool](b, `%s.focus(), %[1]s.select(), true`, find)
	b.press(text)
}

// press sends each character with its key, as a keyboard does. chromedp would type
// it apart, even where the page has taken the key for a shortcut.
func (b *browser) press(keys string, modifiers ...chromedp.Modifier) {
	b.t.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		if len(events) == 3 {
			events[0].Text = events[1].Text
			events = slices.Delete(events, 1, 2)
		}
		for _, event := range events {
			chromedp.KeyModifiers(modifiers...)(event)
			_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, *event)
			must(b.t, err)
		}
	}
}

// confirm submits the dialog, and waits for it to close.
func (b *browser) confirm(verb string) {
	b.t.Helper()
	b.click(verb)
	b.await(`!document.querySelector('dialog')`)
}

func (b *browser) picture(name string) {
	b.t.Helper()
	if *screenshots == "" {
		return
	}
	time.Sleep(300 * time.Millisecond) // for transitions
	png, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	must(b.t, err)
	must(b.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), png, 0o600))
}
