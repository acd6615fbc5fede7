package fleet

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

const (
	loopback = "127.0.0.1"

	// The range lies below the kernel's ephemeral ports, so no client takes the port of a process
	// while it is stopped.
	firstPort  = 20000
	blockSize  = 50
	blockCount = 250
)

// portPool hands out ports that no other fleet uses. It claims a block of ports by listening on
// the first, a claim that ends with the process however that ends.
type portPool struct {
	mu        sync.Mutex
	claims    []net.Listener
	next, end int
}

// take fills each of ports with a free port.
func (p *portPool) take(ports ...*port) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(ports) > 0 {
		if p.next == p.end {
			if err := p.claimBlock(); err != nil {
				return err
			}
		}
		candidate := port(p.next)
		p.next++
		if probe, err := net.Listen("tcp", candidate.address()); err == nil && probe.Close() == nil {
			*ports[0], ports = candidate, ports[1:]
		}
	}
	return nil
}

func (p *portPool) claimBlock() (err error) {
	for _, block := range rand.Perm(blockCount) {
		first := firstPort + block*blockSize
		var claim net.Listener
		if claim, err = net.Listen("tcp", port(first).address()); err == nil {
			p.claims = append(p.claims, claim)
			p.next, p.end = first+1, first+blockSize
			return nil
		}
	}
	return fmt.Errorf("finding free loopback ports from %d up: %w", firstPort, err)
}

func (p *portPool) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, claim := range p.claims {
		_ = claim.Close()
	}
	p.claims, p.next, p.end = nil, 0, 0
}

// port is a TCP port on loopback.
type port int

func (p port) String() string  { return strconv.Itoa(int(p)) }
func (p port) address() string { return net.JoinHostPort(loopback, p.String()) }
func (p port) http() string    { return "http://" + p.address() }
func (p port) https() string   { return "https://" + p.address() }
