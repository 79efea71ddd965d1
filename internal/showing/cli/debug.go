package cli

import (
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/refit-k8s/refit/internal/showing/report"
)

// requestLog prints a line for each request to the API server, and never a header or a body.
type requestLog struct {
	next http.RoundTripper
	w    io.Writer
}

func (l requestLog) RoundTrip(req *http.Request) (*http.Response, error) {
	start := time.Now()
	resp, err := l.next.RoundTrip(req)
	outcome := "no answer"
	if err == nil {
		outcome = resp.Status
	}
	fmt.Fprintf(l.w, "debug: %s %s: %s in %s\n", req.Method, req.URL.RequestURI(), report.Plain(outcome), time.Since(start).Round(time.Millisecond))
	return resp, err
}
