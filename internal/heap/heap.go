// Package heap sets the garbage collector up for a process that relays streams.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go lets garbage grow as large as what is live. With few streams that means a collection for each
// large prompt, and with many it doubles the memory. So allow a least size, and beyond it a small share.
const (
	floorBytes = 24 << 20
	minPercent = 10
	// maxPercent is there because Go's least heap, 4 MB, grows with the percentage too.
	maxPercent = 400
)

// Tune is for a program's main function. It leaves the collector alone if GOGC is set.
func Tune() {
	if os.Getenv("GOGC") == "" {
		afterCollection(0)
	}
}

func afterCollection(previous int) {
	parts := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"},
		{Name: "/memory/classes/heap/stacks:bytes"},
	}
	metrics.Read(parts)
	size := func(part int) float64 { return float64(parts[part].Value.Uint64()) }
	live, stacksInUse, globals, stacks := size(0), size(1), size(2), size(3)
	// Whole stacks count against the floor, but Go takes the percentage of what it scans.
	garbage := floorBytes - live - stacks
	// In steps, because each change stops the world.
	percent := int(min(max(garbage*100/(1+live+stacksInUse+globals), minPercent), maxPercent)) / minPercent * minPercent
	if percent != previous {
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(*byte), afterCollection, percent)
}
