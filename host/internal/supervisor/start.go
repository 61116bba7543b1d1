package supervisor

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/llmhost/llmhost/host/internal/config"
	"github.com/llmhost/llmhost/internal/launch"
	"github.com/llmhost/llmhost/internal/protocol"
	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
)

// DefaultStartTimeout leaves an interpreter time to load on a busy machine.
const DefaultStartTimeout = 10 * time.Second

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
func (g *Generation) start(ctx context.Context) (*launch.Process, error) {
	options := g.supervisor.options
	ctx, cancel := context.WithTimeoutCause(ctx, options.StartTimeout, fmt.Errorf("it was not ready within %v", options.StartTimeout))
	defer cancel()
	process, err := launch.Start(ctx, launch.Spec{
		Path: g.file.path, Arg0: g.file.path, Dir: filepath.Dir(g.file.path), Log: g.log, Redact: options.Redact,
	})
	if err != nil {
		return nil, err
	}
	if err := g.introduce(ctx, process); err != nil {
		if ctx.Err() == nil && status.Code(err) == codes.Unavailable && process.Lost(ctx) {
			return nil, fmt.Errorf("%w while starting: it %s", launch.ErrDied, process.Obituary())
		}
		process.Kill("did not start")
		return nil, err
	}
	return process, nil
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
	isNew := g.description == nil
	g.description, g.answers = description, answers
	g.mu.Unlock()
	if isNew {
		g.supervisor.descriptions.store(g.file, description)
	}
	return nil
}

// routeSettings is one route as Configure gets it.
type routeSettings struct{ route, json string }

// routesFor lists the routes that configuration gives to a plugin, and those that it
// offers and configuration gives to no other.
func routesFor(cfg *config.Config, name string, d *Description) []routeSettings {
	var routes []routeSettings
	for _, r := range cfg.Routes {
		if _, offered := d.offer(r.Name); r.Plugin == "" && offered || r.Plugin != "" && (pluginName(r.Plugin) == name || r.Plugin == d.Name) {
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
