package journal

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/llmhost/llmhost/host/internal/database"
)

const (
	// batchDelay lets the records of many calls share one transaction.
	batchDelay = 200 * time.Millisecond
	// maxQueued bounds the memory that a slow database can cost.
	maxQueued = 20_000
	// syncPatience is the most that a slow database can delay a retry.
	syncPatience = time.Second
	writeTimeout = 15 * time.Second
	// closePatience is the most that it can delay the end of the program.
	closePatience = 3 * time.Second
	// checkPatience outlasts an attempt to connect, whose own error says more.
	checkPatience = 7 * time.Second
)

// Journal writes and reads the record. Writing never fails a call: what cannot be
// written is logged and counted. It is safe for concurrent use.
type Journal struct {
	db        *database.DB
	log       hclog.Logger
	retention Retention
	lost      atomic.Int64
	failing   atomic.Bool
	pruned    pruning

	mu    sync.Mutex
	queue *batch

	queued, urgent, closing, done chan struct{}
	abandon                       context.CancelFunc
}

// batch is the records of one transaction. Written is closed when that is over, however it went.
type batch struct {
	calls   []*Call
	events  []Event
	written chan struct{}
}

// New starts a journal. A host makes its own; see its Journal method.
func New(db *database.DB, retention Retention, log hclog.Logger) *Journal {
	j := &Journal{
		db: db, log: log, retention: retention, queue: &batch{written: make(chan struct{})},
		queued: make(chan struct{}, 1), urgent: make(chan struct{}, 1), closing: make(chan struct{}), done: make(chan struct{}),
	}
	ctx, abandon := context.WithCancel(context.Background())
	j.abandon = abandon
	go j.run(ctx)
	return j
}

// Add queues a call's state, which replaces any earlier one, and its new events. They must not change afterwards.
func (j *Journal) Add(call *Call, events ...Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.queue == nil || len(j.queue.calls)+len(j.queue.events) >= maxQueued {
		j.lost.Add(1)
		return
	}
	if j.queue.events = append(j.queue.events, events...); call != nil {
		j.queue.calls = append(j.queue.calls, call)
	}
	signal(j.queued)
}

// Sync returns once all that was added has been written, or the database has had its second.
func (j *Journal) Sync(ctx context.Context) {
	j.mu.Lock()
	next := j.queue
	j.mu.Unlock()
	if next == nil || j.failing.Load() {
		return
	}
	signal(j.queued)
	signal(j.urgent)
	select {
	case <-next.written:
	case <-time.After(syncPatience):
	case <-ctx.Done():
	}
}

// Lost is how many records could not be written.
func (j *Journal) Lost() int64 { return j.lost.Load() }

// Check says why the journal cannot be written, if so. It adds no record.
func (j *Journal) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, checkPatience)
	defer cancel()
	if err := j.db.Write(ctx, func(tx *database.Tx) error {
		_, err := tx.Exec(ctx, `DELETE FROM calls WHERE 1 = 0`)
		return err
	}); err != nil {
		return fmt.Errorf("the journal cannot be written: %w", explainWait(ctx, err))
	}
	return nil
}

// explainWait names the likely cause of an error that says only that our patience ended.
func explainWait(ctx context.Context, err error) error {
	if ctx.Err() == nil {
		return err
	}
	return fmt.Errorf("the database is locked or does not answer: %w", err)
}

// Close writes what is queued.
func (j *Journal) Close() {
	signalled := time.AfterFunc(closePatience, j.abandon)
	defer signalled.Stop()
	select {
	case j.closing <- struct{}{}:
	case <-j.done:
	}
	<-j.done
	j.abandon()
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (j *Journal) run(ctx context.Context) {
	defer close(j.done)
	for {
		select {
		case <-j.queued:
		case <-j.closing:
			j.flush(ctx, nil)
			return
		}
		select {
		case <-time.After(batchDelay):
		case <-j.urgent:
		case <-j.closing:
			j.flush(ctx, nil)
			return
		}
		j.flush(ctx, &batch{written: make(chan struct{})})
	}
}

// flush writes the queue, and puts next in its place.
func (j *Journal) flush(ctx context.Context, next *batch) {
	j.mu.Lock()
	b := j.queue
	j.queue = next
	j.mu.Unlock()
	defer close(b.written)
	records := len(b.calls) + len(b.events)
	if records == 0 {
		return
	}

	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	err := j.write(ctx, b)
	if err != nil {
		j.lost.Add(int64(records))
	} else if err := j.prune(ctx, len(b.calls)); err != nil {
		j.log.Info("old calls stay in the journal until its next clean-up", "error", err)
	}
	switch wasFailing := j.failing.Swap(err != nil); {
	case err != nil && !wasFailing:
		j.log.Warn("the journal cannot be written; calls go on without it", "error", explainWait(ctx, err))
	case err == nil && wasFailing:
		j.log.Warn("the journal is written again", "recordsLost", j.Lost())
	}
}
