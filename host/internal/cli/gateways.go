package cli

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/llmhost/llmhost/host"
	"github.com/llmhost/llmhost/host/internal/status"
)

const (
	gatewayPatience = 5 * time.Second
	maxStatusBytes  = 16 << 20
)

// announcement is a gateway's file in the state folder. It counts only while the lock beside it
// is held, so that no token goes to whatever took the port of a gateway that was killed.
type announcement struct {
	URL        string `json:"url"`
	ConfigFile string `json:"configFile"`
}

func announcementsDir(paths host.Paths) string { return filepath.Join(paths.StateDir, "gateways") }

// announce lets other commands find this process's gateway.
func announce(paths host.Paths, address string) (withdraw func(), err error) {
	dir := announcementsDir(paths)
	configFile, err := filepath.Abs(paths.ConfigFile)
	if err := errors.Join(err, os.MkdirAll(dir, 0o700)); err != nil {
		return nil, err
	}
	announced(paths) // It clears away those of killed gateways.
	path := filepath.Join(dir, rand.Text()+".json")
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	withdraw = func() { removeAnnouncement(path, lock) }
	data, err := json.Marshal(announcement{address, configFile})
	if err := errors.Join(err, os.WriteFile(path, data, 0o600)); err != nil {
		withdraw()
		return nil, err
	}
	return withdraw, nil
}

// announced returns the addresses of the gateways that run this configuration file.
func announced(paths host.Paths) (addresses []string) {
	configFile, _ := filepath.Abs(paths.ConfigFile)
	entries, _ := os.ReadDir(announcementsDir(paths)) // Without the folder there is no gateway.
	for _, entry := range entries {
		path := filepath.Join(announcementsDir(paths), entry.Name())
		if filepath.Ext(path) != ".json" {
			continue
		}
		lock := flock.New(path + ".lock")
		free, err := lock.TryRLock() // Shared, so that two readers do not take each other for the gateway.
		if free {
			removeAnnouncement(path, lock)
		}
		if free || err != nil {
			continue
		}
		var gateway announcement
		if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &gateway) == nil && gateway.ConfigFile == configFile {
			addresses = append(addresses, gateway.URL)
		}
	}
	return addresses
}

// removeAnnouncement ignores errors: files whose lock is free mislead nobody.
func removeAnnouncement(path string, lock *flock.Flock) {
	_ = os.Remove(path)
	_ = lock.Unlock()
	_ = os.Remove(lock.Path())
}

func askGateway(ctx context.Context, address, token string) (inventory, error) {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return inventory{}, errors.New("--gateway takes a URL, such as http://127.0.0.1:9000")
	}
	found := inventory{Gateway: strings.TrimRight(base.Redacted(), "/")}
	if found.Running, err = fetchRunning(ctx, base.JoinPath(status.RunningPath), token); err != nil {
		return inventory{}, fmt.Errorf("%s gave no status: %w", found.Gateway, err)
	}
	return found, nil
}

func fetchRunning(ctx context.Context, address *url.URL, token string) (running status.Running, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return running, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	client := http.Client{Timeout: gatewayPatience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return running, err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusUnauthorized:
		return running, errors.New("its token is missing or wrong; put it in the variable that gateway.tokenEnv names")
	case response.StatusCode != http.StatusOK:
		return running, fmt.Errorf("it answered HTTP %d", response.StatusCode)
	case json.NewDecoder(io.LimitReader(response.Body, maxStatusBytes)).Decode(&running) != nil || running.Plugins == nil:
		return running, errors.New("its answer is not that of an llmhost gateway")
	}
	return running, nil
}
