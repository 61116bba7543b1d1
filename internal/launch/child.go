package launch

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// drainGrace bounds the wait for output after an exit, in case a descendant that
// left the process group still holds the pipes.
const drainGrace = 250 * time.Millisecond

// child is the operating system's side of a plugin.
type child struct {
	spec      Spec
	env       []string
	socketDir string
	output    *output

	pid      int
	process  *os.Process
	lifeline *os.File

	// handshake carries the first line of stdout to go-plugin, and ends with the process.
	handshake     *io.PipeReader
	handshakeSink *io.PipeWriter
	firstLine     atomic.Pointer[string]

	ending     atomic.Bool
	reaped     atomic.Bool
	killedFor  atomic.Pointer[string]
	exitStatus string
	exited     chan struct{}
	exit       sync.Once
}

func newChild(spec Spec) *child {
	c := &child{spec: spec, output: &output{log: spec.Log, redact: spec.Redact}, exited: make(chan struct{})}
	c.handshake, c.handshakeSink = io.Pipe()
	return c
}

func (c *child) start() error {
	started := make(chan error)
	go func() {
		// Linux signals the child when the thread that started it ends, so keep that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer c.markExited()
		cmd, pipes, err := c.spawn()
		started <- err
		if err == nil {
			c.supervise(cmd, pipes)
		}
	}()
	return <-started
}

// pipes are the host's ends of the plugin's standard streams.
type pipes struct{ stdin, stdout, stderr *os.File }

func (p pipes) close() {
	_ = errors.Join(p.stdin.Close(), p.stdout.Close(), p.stderr.Close())
}

func (c *child) spawn() (*exec.Cmd, pipes, error) {
	var ours, theirs pipes
	var errs [3]error
	theirs.stdin, ours.stdin, errs[0] = os.Pipe()
	ours.stdout, theirs.stdout, errs[1] = os.Pipe()
	ours.stderr, theirs.stderr, errs[2] = os.Pipe()
	defer theirs.close()

	cmd := &exec.Cmd{
		Path: c.spec.Path, Args: []string{c.spec.Arg0}, Dir: c.spec.Dir, Env: append(allowedEnvironment(), c.env...),
		Stdin: theirs.stdin, Stdout: theirs.stdout, Stderr: theirs.stderr, SysProcAttr: ownGroup(),
	}
	err := errors.Join(errs[:]...)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		ours.close()
		return nil, pipes{}, err
	}
	c.pid, c.process, c.lifeline = cmd.Process.Pid, cmd.Process, ours.stdin
	return cmd, ours, nil
}

func (c *child) supervise(cmd *exec.Cmd, ours pipes) {
	var readers sync.WaitGroup
	readers.Go(func() { c.readStdout(ours.stdout) })
	readers.Go(func() { _, _ = io.Copy(c.output.writer(), io.MultiReader(ours.stderr, strings.NewReader("\n"))) })

	_ = cmd.Wait() // ProcessState tells the same.
	c.ending.Store(true)
	c.reaped.Store(true)
	killGroup(cmd.Process)
	c.exitStatus = cmd.ProcessState.String()

	giveUp := time.AfterFunc(drainGrace, func() {
		ours.close()
		_ = c.handshakeSink.Close()
	})
	readers.Wait()
	giveUp.Stop()
	ours.close()
}

// readStdout gives go-plugin the first line only, because a long later one would stall its scanner.
func (c *child) readStdout(stdout io.Reader) {
	reader := bufio.NewReader(stdout)
	if line, _ := reader.ReadSlice('\n'); len(line) > 0 {
		text := strings.TrimSpace(string(line))
		c.firstLine.Store(new(c.spec.Redact(text)))
		_, _ = io.WriteString(c.handshakeSink, text+"\n")
	}
	_, _ = io.Copy(c.output.writer(), reader)
}

func (c *child) handshakeLine() string {
	if line := c.firstLine.Load(); line != nil {
		return *line
	}
	return ""
}

func (c *child) markExited() {
	c.exit.Do(func() {
		c.ending.Store(true)
		_ = c.handshakeSink.Close()
		close(c.exited)
	})
}

func (c *child) cutLifeline() {
	c.ending.Store(true)
	if c.process == nil {
		c.markExited()
	}
	_ = c.lifeline.Close()
}

func (c *child) kill(reason string) {
	c.ending.Store(true)
	switch {
	case c.process == nil:
		c.markExited()
	case !c.reaped.Load(): // Afterwards the id may be another process's.
		c.killedFor.CompareAndSwap(nil, &reason)
		killGroup(c.process)
	}
}

func (c *child) removeSockets() {
	if c.socketDir != "" {
		_ = os.RemoveAll(c.socketDir)
	}
}
