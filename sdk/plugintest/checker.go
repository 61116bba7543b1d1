package plugintest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/llmhost/llmhost/internal/launch"
	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/plugintest/mock"
)

// checker is the state of one run. Rules share a process until one of them fails.
type checker struct {
	path    string
	options Options

	// What the rules so far have found.
	started     bool
	description *pb.DescribeResponse
	readsKeys   bool  // it refuses unknown keys, so it has read any that it accepts
	noProvider  error // why the remaining provider rules are skipped

	process    *launch.Process
	configured bool
	provider   *provider // set if process is pointed at it
}

func (c *checker) prepare(ctx context.Context, n need) error {
	if n == needsNothing {
		return nil
	}
	if err := c.applies(n); err != nil {
		return err
	}
	// A process is configured only once.
	if c.configured && (n == needsAdapter || n == needsProvider && c.provider == nil) || c.process != nil && !c.process.Alive() {
		c.discard()
	}
	if c.process == nil {
		if err := c.start(ctx); err != nil {
			return mendable{err, "The plugin started once, but not again. Several copies of it must be able to run, together or in turn."}
		}
	}
	if n == needsProvider && c.provider == nil {
		return c.pointAtMock(ctx)
	}
	return nil
}

func (c *checker) applies(n need) error {
	switch {
	case !c.started:
		return skipped("the plugin did not start")
	case n == needsProcess:
		return nil
	case c.description == nil:
		return skipped("its roles are not known")
	case n == needsRecovery && !c.has(pb.PluginRole_PLUGIN_ROLE_RECOVERY):
		return skipped("not a recovery plugin")
	case n != needsRecovery && !c.has(pb.PluginRole_PLUGIN_ROLE_ADAPTER):
		return skipped("not an adapter")
	case n != needsProvider:
		return nil
	case c.options.SkipProvider:
		return skipped("the rules that need a provider were left out")
	case !c.readsKeys:
		return skipped("it may ignore baseURL as it does other keys, and ask a real provider")
	}
	return c.noProvider
}

func (c *checker) has(role pb.PluginRole) bool {
	return slices.Contains(c.description.GetRoles(), role)
}

func (c *checker) start(ctx context.Context) error {
	path, err := filepath.Abs(c.path)
	if err != nil {
		return err
	}
	program, ok := launch.Find(path)
	if !ok {
		return mendable{
			fmt.Errorf("%s is not a plugin", c.path),
			"Name a program that has its run bit (chmod +x), or a folder NAME that holds such a program called NAME or NAME.ext.",
		}
	}
	c.process, err = launch.Start(ctx, launch.Spec{
		Path: program, Arg0: program, Dir: filepath.Dir(program),
		Log: hclog.NewNullLogger(), Redact: func(text string) string { return text },
	})
	return err
}

func (c *checker) discard() {
	if c.process != nil {
		c.process.Kill("was killed")
	}
	if c.provider != nil {
		c.provider.server.Close()
	}
	c.process, c.provider, c.configured = nil, nil, false
}

// callFailed explains a gRPC error, with the plugin's last words if it died.
func (c *checker) callFailed(ctx context.Context, call string, err error) error {
	switch s := status.Convert(err); {
	case ctx.Err() != nil:
		return fmt.Errorf("%s did not end: %w", call, context.Cause(ctx))
	case s.Code() == codes.Unavailable && c.process.Lost(ctx):
		return fmt.Errorf("during %s the plugin %s", call, c.process.Obituary())
	default:
		return fmt.Errorf("%s ended with the gRPC status %s: %s", call, s.Code(), s.Message())
	}
}

func (c *checker) route() string {
	if offers := c.description.GetOffers(); len(offers) > 0 {
		return cmp.Or(c.options.Route, offers[0].GetRoute())
	}
	return cmp.Or(c.options.Route, "check")
}

func (c *checker) model() string {
	for _, offer := range c.description.GetOffers() {
		if offer.GetRoute() == c.route() {
			return cmp.Or(c.options.Model, offer.GetDefaultModel(), mock.Model)
		}
	}
	return cmp.Or(c.options.Model, mock.Model)
}

// Validate reports a mistake in the options. [Check] reports the same as a failed rule.
func (o Options) Validate() error {
	_, err := o.settings()
	return err
}

func (o Options) settings() (map[string]json.RawMessage, error) {
	var object map[string]json.RawMessage
	if err := json.Unmarshal([]byte(cmp.Or(o.Settings, "{}")), &object); err != nil || object == nil {
		return nil, errors.New("the settings are not a JSON object")
	}
	if object["baseURL"] != nil {
		return nil, errors.New("the settings hold baseURL, which the check sets to its own mock provider")
	}
	return object, nil
}

// configureRoute gives the route under test the user's settings and these. It
// returns the plugin's objection, if it has one.
func (c *checker) configureRoute(ctx context.Context, added map[string]string) (*pb.SettingsProblem, error) {
	object, err := c.options.settings()
	if err != nil {
		return nil, mendable{err, "Correct the settings that were given to the check."}
	}
	for key, value := range added {
		object[key], _ = json.Marshal(value) // A string always marshals.
	}
	settings, _ := json.Marshal(object) // So does what has just been parsed.
	results, err := c.configure(ctx, []*pb.RouteSettings{{Route: c.route(), SettingsJson: string(settings)}})
	for _, result := range results {
		if result.GetRoute() == c.route() {
			return result.GetProblem(), err
		}
	}
	return nil, err
}

// errNoSettings stands for a Configure that is unimplemented, which the contract allows.
var errNoSettings = errors.New("the plugin takes no settings")

func (c *checker) configure(ctx context.Context, routes []*pb.RouteSettings) ([]*pb.RouteResult, error) {
	c.configured = true
	response, err := c.process.Configure(ctx, &pb.ConfigureRequest{Routes: routes})
	switch {
	case status.Code(err) == codes.Unimplemented:
		return nil, errNoSettings
	case err != nil:
		return nil, c.callFailed(ctx, "Configure", err)
	}
	for _, result := range response.GetRoutes() {
		if err := validPolicy(result); err != nil {
			return nil, err
		}
	}
	return response.GetRoutes(), nil
}

func (c *checker) pointAtMock(ctx context.Context) error {
	c.provider = startProvider()
	problem, err := c.configureRoute(ctx, map[string]string{"baseURL": c.provider.server.URL})
	switch {
	case errors.Is(err, errNoSettings) || problem.GetKey() == "baseURL":
		c.noProvider = skipped("it does not accept baseURL, so it cannot be pointed at the mock provider")
	case problem != nil && c.options.Settings != "":
		c.noProvider = skipped("the route's settings were refused")
		return mendable{refusal(c.route(), problem), "Give the check the settings that this route needs."}
	case problem != nil:
		c.noProvider = skipped(shorten(refusal(c.route(), problem).Error()) + "; give the check the route's settings")
	}
	return cmp.Or(c.noProvider, err)
}

func refusal(route string, problem *pb.SettingsProblem) error {
	if problem.GetKey() == "" {
		return fmt.Errorf("it refused the route %q: %s", route, problem.GetMessage())
	}
	return fmt.Errorf("it refused %s of the route %q: %s", problem.GetKey(), route, problem.GetMessage())
}
