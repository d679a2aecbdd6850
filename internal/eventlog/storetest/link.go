package storetest

import (
	"bytes"
	"net"
	"net/url"
	"sync"
	"testing"
)

// Link carries connections to a server over loopback, and fails as a network does.
type Link struct {
	// URL reaches the server through the link.
	URL string

	mu        sync.Mutex
	cut, hung bool
	open      []net.Conn
	answers   []byte
}

// NewLink leads to the server that a URL names, until the test ends.
func NewLink(t testing.TB, server string) *Link {
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal("the server's URL is malformed")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	target := address.Host
	address.Host = listener.Addr().String()
	l := &Link{URL: address.String()}
	t.Cleanup(func() {
		listener.Close()
		l.Cut()
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			l.carry(near, target)
		}
	}()
	return l
}

// Cut drops every connection, and new ones too, as a server that has died does.
func (l *Link) Cut() { l.set(true, false) }

// Hang keeps connections open and loses all that is sent.
func (l *Link) Hang() { l.set(false, true) }

// Mend drops the connections that there are, and carries new ones.
func (l *Link) Mend() { l.set(false, false) }

// Answered counts a sequence of bytes in what the server has sent.
func (l *Link) Answered(sequence string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return bytes.Count(l.answers, []byte(sequence))
}

func (l *Link) set(cut, hung bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cut, l.hung = cut, hung; !hung {
		for _, conn := range l.open {
			conn.Close()
		}
		l.open = nil
	}
}

func (l *Link) carry(near net.Conn, target string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cut {
		near.Close()
		return
	}
	far, err := net.Dial("tcp", target)
	if err != nil {
		near.Close()
		return
	}
	l.open = append(l.open, near, far)
	go l.pump(near, far, false)
	go l.pump(far, near, true)
}

func (l *Link) pump(from, to net.Conn, answering bool) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
		l.mu.Lock()
		lost := l.hung
		if answering {
			l.answers = append(l.answers, buffer[:n]...)
		}
		l.mu.Unlock()
		if !lost {
			_, _ = to.Write(buffer[:n]) // the other pump notices a closed connection
		}
	}
}
