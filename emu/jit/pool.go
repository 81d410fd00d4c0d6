package jit

import (
	"sync"

	"github.com/xeparity/xeparity/emu/mem"
	"github.com/xeparity/xeparity/emu/ppc"
)

// Pool passes on what closed engines have decoded and translated, to later ones
// with the same options. That suits many runs of one guest. The zero value is empty.
type Pool struct {
	mutex sync.Mutex
	idle  []*lease
}

// lease is an engine while it serves one space.
type lease struct {
	*Engine
	// inherited is the code that it knew before. The space is loaded after the
	// engine is made, so they are compared when it first runs.
	inherited mem.Code
}

// Close frees the engines that are in the pool.
func (p *Pool) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, l := range p.idle {
		l.Engine.Close()
	}
	p.idle = nil
}

// take returns nil if the pool is empty.
func (p *Pool) take() *lease {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	l := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return l
}

func (p *Pool) lend(space *mem.Space, options Options) (ppc.Engine, error) {
	l := p.take()
	if l == nil {
		e, err := newEngine(space, options)
		if err != nil {
			return nil, err
		}
		return &lease{Engine: e}, nil
	}
	if err := l.arena.Serve(space); err != nil {
		l.Engine.Close()
		return nil, err
	}
	l.space, l.retiredBefore = space, l.retired()
	l.interp.MoveTo(space)
	space.OnCodeChange(l.forget)
	return l, nil
}

func (l *lease) Run(s *ppc.State, budget uint64) ppc.Stop {
	if l.inherited != nil {
		l.space.Adopt(l.inherited)
		l.inherited = nil
		for _, p := range l.pages {
			p.rewrites, p.delay = 0, 0
		}
	}
	return l.Engine.Run(s, budget)
}

func (l *lease) Close() {
	e := l.Engine
	l.Engine = new(Engine) // so that closing twice is harmless
	if e.arena == nil || l.inherited != nil {
		e.Close()
		return
	}
	e.finish(len(e.jobs))
	p, next := e.options.Pool, &lease{e, e.space.Code()}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, next)
}
