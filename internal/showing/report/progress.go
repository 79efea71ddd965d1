package report

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/showing/plain"
)

// Progress shows a command's events until it is closed.
type Progress interface {
	Show(model.Event)
	Close()
}

// NewProgress returns a live display for a terminal, or else plain lines.
func NewProgress(w io.Writer, terminal bool) Progress {
	if !terminal {
		return &lines{w: w}
	}
	// The display moves the cursor, which a plain.Writer would not let it, so it escapes its own lines.
	l := &live{display: mpb.New(mpb.WithOutput(plain.Beneath(w)), mpb.WithAutoRefresh(), mpb.WithRefreshRate(100*time.Millisecond)), out: w}
	l.status.Store("")
	var more []mpb.BarFiller
	for n := 1; n < statusRows; n++ {
		more = append(more, mpb.BarFillerFunc(func(w io.Writer, _ decor.Statistics) (err error) {
			if row := l.row(n); row != "" {
				_, err = fmt.Fprintln(w, strings.Repeat(" ", statusMargin)+row)
			}
			return err
		}))
	}
	l.bar = l.display.New(0, mpb.NopStyle(), mpb.BarBtmExtender(more...), mpb.PrependDecorators(
		decor.Spinner(nil, decor.WC{W: 2, C: decor.DindentRight}),
		decor.Elapsed(decor.ET_STYLE_GO, decor.WC{W: statusMargin - 2, C: decor.DindentRight | decor.DextraSpace}),
		decor.Any(func(decor.Statistics) string { return l.row(0) }),
	))
	return l
}

// What is awaited takes at most statusRows, to the right of the spinner and the time.
const statusRows, statusMargin = 4, 9

// live keeps a spinner with what is awaited below the lines of what has happened.
type live struct {
	display *mpb.Progress
	bar     *mpb.Bar
	out     io.Writer
	status  atomic.Value
}

// row returns one row of the status. None may reach the terminal's edge, or it could not be erased.
func (l *live) row(n int) string {
	width := max(10, cmp.Or(Columns(l.out), 80)-statusMargin-3)
	rows := wrap(l.status.Load().(string), width)
	switch {
	case n >= len(rows):
		return ""
	case n == statusRows-1:
		return cut(plain.Text(strings.Join(rows[n:], " ")), width)
	}
	return cut(plain.Text(rows[n]), width)
}

// Columns is the width of a terminal, or 0 for anything else.
func Columns(w io.Writer) int {
	if file, ok := plain.Beneath(w).(*os.File); ok {
		width, _, _ := term.GetSize(int(file.Fd())) // it fails for a pipe
		return max(0, width)
	}
	return 0
}

func (l *live) Show(event model.Event) {
	if event.Waiting {
		l.status.Store(oneLine(event.Message))
		return
	}
	l.status.Store("")
	fmt.Fprintln(l.display, plain.Text(oneLine(event.Message)))
}

func (l *live) Close() {
	l.bar.Abort(true)
	l.display.Wait()
}

// lines prints each event on a line. Of waits it prints at most one a second,
// and none that is over sooner.
type lines struct {
	w     io.Writer
	mu    sync.Mutex
	timer *time.Timer
	// awaited is what the timer will print, and printed what it last did.
	awaited, printed string
}

func (l *lines) Show(event model.Event) {
	if event.Passing {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !event.Waiting {
		l.awaited = ""
		fmt.Fprintln(l.w, oneLine(event.Message))
		return
	}
	l.awaited = oneLine(event.Message)
	if l.timer == nil {
		l.timer = time.AfterFunc(time.Second, l.flush)
	}
}

func (l *lines) flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.awaited != "" && l.awaited != l.printed {
		fmt.Fprintln(l.w, "  "+l.awaited)
	}
	l.printed = l.awaited
	l.timer = nil
}

func (l *lines) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.awaited = ""
}
