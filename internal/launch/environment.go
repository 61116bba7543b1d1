package launch

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// allowedEnvironment is the part of the host's environment that a plugin gets. It keeps
// keys from spreading by accident. It is no sandbox: a plugin runs as the same user.
func allowedEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		switch name = strings.ToUpper(name); name {
		case "PATH", "HOME", "LANG", "LANGUAGE", "TZ", "TMPDIR", "TMP", "TEMP", "GOGC",
			"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
			"SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
			"SYSTEMROOT", "USERPROFILE", "PATHEXT", "COMSPEC":
			return false
		}
		return !strings.HasPrefix(name, "LC_")
	})
}

// socketRoot is where a plugin's private socket folder is made. A socket's path may be
// only 104 bytes on macOS, and the folder and the socket take up to 40 of them.
func socketRoot() string {
	dir := os.TempDir()
	if runtime.GOOS != "windows" {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() || len(dir) > 60 || !filepath.IsAbs(dir) {
			return "/tmp"
		}
	}
	return dir
}
