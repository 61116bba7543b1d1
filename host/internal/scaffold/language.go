package scaffold

// language is what differs between projects, beyond their example's files.
type language struct {
	name      string
	extension string
	// source is the file to edit. It, build and ignored use the example's name.
	source  string
	build   string
	ignored string
	note    string
}

func (l language) example() string { return l.name + "-chat" }

func languages() []language {
	return []language{
		{
			name: "go", source: "main.go", build: "go build", ignored: "/go-chat\n/go-chat.exe\n",
			note: "`" + sdkFolder + "` is a copy of llmhost's SDK, which `go.mod` points to. `go test` runs the same checks.",
		},
		{
			name: "python", extension: ".py", source: "python-chat.py", ignored: ".venv/\n__pycache__/\n",
			build: "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt",
			note: "It needs Python 3.10 or later. Skip the first command if your Python has `grpcio` and `grpcio-tools`\n" +
				"(Debian: `python3-grpcio` and `python3-grpc-tools`).",
		},
		{
			name: "node", extension: ".mjs", source: "node-chat.mjs", build: "npm ci", ignored: "node_modules/\n",
			note: "It needs Node.js 20 or later. `npm run lint` runs ESLint and checks the types.",
		},
	}
}

// Languages lists the languages that [New] takes.
func Languages() []string {
	var names []string
	for _, l := range languages() {
		names = append(names, l.name)
	}
	return names
}
