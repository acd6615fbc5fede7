// Package tunnel holds what both ends of a tunnel agree on. A worker opens a WebSocket through the
// hub's API server, and the hub opens yamux streams in it, which the worker joins to its own API server.
package tunnel

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"
)

const (
	// HeaderReplica names the hub's replica in its answer. ParameterHave lists those that the worker
	// has a tunnel to already, and each of them answers 409.
	HeaderReplica = "Trainyard-Replica"
	ParameterHave = "have"
)

// HubSession is the end that opens streams.
func HubSession(socket *websocket.Conn) (*yamux.Session, error) {
	settings := config()
	// The hub accepts no stream, so a worker must not be able to fill its memory with them.
	settings.AcceptBacklog = 1
	return yamux.Client(connOf(socket), settings)
}

// WorkerSession is the end that accepts them.
func WorkerSession(socket *websocket.Conn) (*yamux.Session, error) {
	return yamux.Server(connOf(socket), config())
}

func config() *yamux.Config {
	c := yamux.DefaultConfig()
	// A dead tunnel must be found well before the worker counts as lost.
	c.KeepAliveInterval, c.StreamOpenTimeout = 5*time.Second, 15*time.Second
	// All the calls of an HTTP/2 connection share one window, and each slow reader of a log may fill one.
	c.MaxStreamWindowSize, c.LogOutput = 1<<20, io.Discard
	return c
}

// conn closes without waiting for the other end, which may be what has gone.
type conn struct {
	net.Conn
	socket *websocket.Conn
}

func connOf(socket *websocket.Conn) conn {
	return conn{websocket.NetConn(context.Background(), socket, websocket.MessageBinary), socket}
}

func (c conn) Close() error { return c.socket.CloseNow() }

// Stream closes like a socket. A yamux stream's Close only ends its writes.
type Stream struct{ net.Conn }

// Close also ends a Read that waits.
func (s Stream) Close() error { return errors.Join(s.SetDeadline(time.Now()), s.Conn.Close()) }
