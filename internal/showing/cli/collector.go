package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// largeHeap is where the memory that Go's collector leaves to garbage starts to matter more than its time.
const largeHeap = 24 << 20

// paceCollector halves that allowance once the heap is large, unless the user has set GOGC. It looks after each collection.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	if live[0].Value.Uint64() > largeHeap {
		debug.SetGCPercent(50)
		return
	}
	runtime.AddCleanup(new(*int), func(struct{}) { paceCollector() }, struct{}{})
}
