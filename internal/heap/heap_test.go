package heap_test

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/llmhost/llmhost/internal/heap"
)

func awaitPercent(t *testing.T, good func(uint64) bool) {
	t.Helper()
	percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		runtime.GC()
		if metrics.Read(percent); good(percent[0].Value.Uint64()) {
			return
		}
	}
	t.Fatalf("the percentage stays at %d", percent[0].Value.Uint64())
}

func TestTheShareOfGarbageFollowsWhatIsLive(t *testing.T) {
	t.Setenv("GOGC", "")
	heap.Tune()
	live := make([]byte, 64<<20)
	awaitPercent(t, func(percent uint64) bool { return percent < 100 })
	runtime.KeepAlive(live)
	awaitPercent(t, func(percent uint64) bool { return percent > 100 })
}
