package plugintest

import (
	"sync"

	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

// provider is a mock whose script changes from rule to rule, while its address stays.
type provider struct {
	server *mock.Server

	mu     sync.Mutex
	script mock.Script
	count  int
}

func startProvider() *provider {
	p := &provider{script: mock.Sequence()}
	p.server = mock.Start(func(r mock.Request) mock.Reply {
		p.mu.Lock()
		p.count++
		r.Number = p.count
		script := p.script
		p.mu.Unlock()
		return script(r)
	})
	return p
}

// play replaces the script, and numbers requests from 1 again.
func (p *provider) play(script mock.Script) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.script, p.count = script, 0
}

// requests is how many have come since play.
func (p *provider) requests() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.count
}
