package supervisor

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/llmhost/llmhost/host/internal/config"
	"github.com/llmhost/llmhost/internal/launch"
	"github.com/llmhost/llmhost/internal/protocol"
	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
)

// routeAnswer is what Configure said about one route.
type routeAnswer struct {
	retry        llm.RetryOverride
	refused      bool
	key, message string
}

func (g *Generation) answerFor(route string) routeAnswer {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.answers[route]
}

// start runs the plugin and takes it through handshake, Describe and Configure.
func (g *Generation) start() (*launch.Process, error) {
	timeout := g.supervisor.options.StartTimeout
	ctx, cancel := context.WithTimeoutCause(g.ctx, timeout, fmt.Errorf("it was not ready within %v", timeout))
	defer cancel()
	process, err := g.launch(ctx)
	if err != nil {
		g.remember(nil)
		return nil, err
	}
	if err := g.introduce(ctx, process); err != nil {
		g.remember(nil)
		if ctx.Err() == nil && status.Code(err) == codes.Unavailable && process.Lost(ctx) {
			return nil, fmt.Errorf("%w while starting: it %s", launch.ErrDied, process.Obituary())
		}
		process.Kill("did not start")
		return nil, err
	}
	return process, nil
}

func (g *Generation) launch(ctx context.Context) (*launch.Process, error) {
	if g.file.attach != "" {
		return launch.Attach(g.file.attach)
	}
	spec, err := g.spec(ctx)
	for err == nil {
		process, err := launch.Start(ctx, spec)
		// Another goroutine's child holds the new copy open for writing, between its fork and its exec.
		if !errors.Is(err, syscall.ETXTBSY) || ctx.Err() != nil {
			return process, err
		}
		time.Sleep(5 * time.Millisecond)
	}
	return nil, err
}

// remember keeps what the plugin said about itself, or for nil that it never said anything.
func (g *Generation) remember(d *Description) {
	g.mu.Lock()
	defer g.mu.Unlock()
	known := g.record.Description != nil
	if d != nil {
		g.record.Description = d
	}
	if p := g.program; p != nil && !known && g.ctx.Err() == nil {
		g.supervisor.store.remember(record{Entry: p.file.entry, Identity: p.file.identity, SHA256: p.hash, Description: d, Failed: d == nil})
	}
}

func (g *Generation) introduce(ctx context.Context, process *launch.Process) error {
	described, err := process.Describe(ctx, &pb.DescribeRequest{})
	if err != nil {
		return fmt.Errorf("failed Describe: %w", err)
	}
	description, err := descriptionFromProto(described)
	if err != nil {
		return err
	}
	answers, err := configure(ctx, process, description, routesFor(g.config, g.Name(), description))
	if err != nil {
		return fmt.Errorf("failed Configure: %w", err)
	}
	g.mu.Lock()
	g.answers = answers
	g.mu.Unlock()
	g.remember(description)
	return nil
}

// routeSettings is one route as Configure gets it.
type routeSettings struct{ route, json string }

// routesFor lists the routes that configuration gives to a plugin, and those that it
// offers and configuration gives to no other.
func routesFor(cfg *config.Config, name string, d *Description) []routeSettings {
	var routes []routeSettings
	for _, r := range cfg.Routes {
		if _, offered := d.offer(r.Name); r.Plugin == "" && offered || r.Plugin != "" && (launch.Name(r.Plugin) == name || r.Plugin == d.Name) {
			routes = append(routes, routeSettings{r.Name, r.Settings})
		}
	}
	for _, o := range d.Offers {
		if r, configured := cfg.Route(o.Route); !configured {
			routes = append(routes, routeSettings{r.Name, r.Settings})
		}
	}
	return routes
}

func configure(ctx context.Context, process *launch.Process, d *Description, routes []routeSettings) (map[string]routeAnswer, error) {
	answers := make(map[string]routeAnswer)
	if !d.Adapter {
		for _, r := range routes {
			answers[r.route] = routeAnswer{refused: true, key: "plugin", message: d.Name + " is not an adapter"}
		}
		return answers, nil
	}
	response, err := process.Configure(ctx, &pb.ConfigureRequest{Routes: protocol.Each(routes, func(r routeSettings) *pb.RouteSettings {
		return &pb.RouteSettings{Route: r.route, SettingsJson: r.json}
	})})
	if status.Code(err) == codes.Unimplemented {
		for _, r := range routes {
			if r.json != "{}" {
				answers[r.route] = routeAnswer{refused: true, message: d.Name + " takes no settings"}
			}
		}
		return answers, nil
	}
	for _, result := range response.GetRoutes() {
		problem := result.GetProblem()
		answers[result.GetRoute()] = routeAnswer{
			retry:   protocol.OverrideFromProto(result.GetProviderRetryPolicy()),
			refused: problem != nil, key: problem.GetKey(), message: problem.GetMessage(),
		}
	}
	return answers, err
}
