package eventlog

import "sync"

// room is where the goroutines that use one stream meet. It exists only while one does.
type room struct {
	turn    chan struct{}
	changed Signal
	inside  int
}

type rooms struct {
	mu   sync.Mutex
	open map[string]*room
}

func (r *rooms) enter(id string) *room {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open == nil {
		r.open = map[string]*room{}
	}
	if r.open[id] == nil {
		r.open[id] = &room{turn: make(chan struct{}, 1)}
	}
	r.open[id].inside++
	return r.open[id]
}

func (r *rooms) leave(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open[id].inside--; r.open[id].inside == 0 {
		delete(r.open, id)
	}
}

func (r *rooms) wakeAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, room := range r.open {
		room.changed.Raise()
	}
}

func (r *rooms) wake(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if room := r.open[id]; room != nil {
		room.changed.Raise()
	}
}
