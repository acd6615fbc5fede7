package fleet

import (
	"context"
	"errors"
	"io"
	"net"
	"sync/atomic"
)

// defineReplicas puts two processes behind the ports that the API server calls.
func (c *Cluster) defineReplicas(ctx context.Context, service *controller) error {
	first, second := *service, *service
	if err := errors.Join(first.takePorts(&c.fleet.ports), second.takePorts(&c.fleet.ports)); err != nil {
		return err
	}
	return errors.Join(
		c.relay(service.webhook, first.webhook, second.webhook), c.relay(service.logs, first.logs, second.logs),
		c.defineReplica(ctx, Controller, &first), c.defineReplica(ctx, Standby, &second),
	)
}

// relay is a Service: each connection goes to the next of the ports that answers.
func (c *Cluster) relay(from port, to ...port) error {
	listener, err := net.Listen("tcp", from.address())
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.services = append(c.services, listener)
	var turns atomic.Uint32
	join := func(caller net.Conn) {
		defer caller.Close()
		for i, turn := 0, int(turns.Add(1)); i < len(to); i++ {
			if replica, err := net.Dial("tcp", to[(turn+i)%len(to)].address()); err == nil {
				go func() {
					defer replica.Close()
					_, _ = io.Copy(replica, caller)
				}()
				_, _ = io.Copy(caller, replica)
				return
			}
		}
	}
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go join(caller)
		}
	}()
	return nil
}

// ReplaceController follows a Stop of the controller. A standby takes over, and is the Controller
// from then on, and the stopped one comes back as the standby. Without one, it starts the controller.
func (c *Cluster) ReplaceController(ctx context.Context) error {
	stopped := c.Controller()
	if standby := c.Process(Standby); standby != nil {
		c.mu.Lock()
		c.processes[Controller], c.processes[Standby] = standby, stopped
		c.mu.Unlock()
		if err := errors.Join(poll.Until(ctx, "removing the leader's Lease", c.removeLeaderLease), standby.Start(ctx)); err != nil {
			return err
		}
	}
	return stopped.Start(ctx)
}
