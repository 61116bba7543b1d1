package config

// Journal is the `journal` section.
type Journal struct {
	// URL is PostgreSQL's address, or "" for SQLite. It may hold a password.
	URL string
	// URLLine is where the file gives it.
	URLLine       int
	RetentionDays int
	MaxCalls      int
}

func (j *Journal) read(v *value) error {
	return v.readFields(
		field{"url", func(v *value) error { j.URLLine = v.line; return into(&j.URL, (*value).text)(v) }},
		field{"retentionDays", into(&j.RetentionDays, func(v *value) (int, error) { return v.wholeNumber(1, "days") })},
		field{"maxCalls", into(&j.MaxCalls, func(v *value) (int, error) { return v.wholeNumber(1, "calls") })},
	)
}
